import type { Caller } from '../../config/callers.js'
import type { Settings } from '../../config/settings.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { CaptureFile } from '../observe/capture/capture-file.js'
import type { Telemetry } from '../observe/telemetry.js'
import type { UpstreamClients } from '../upstream/clients.js'
import { Admission, Ticket } from './admission.js'
import { CallList } from './call-list.js'
import { Compiler, HeldRequest } from './compiler.js'
import { RestingTargets } from './failover.js'
import { KeptCalls } from './kept-calls.js'
import { KeptItems } from './kept-items.js'
import { KeptStore } from './kept-store.js'
import { Setup } from './setup.js'
import { type CallRequest, type Shared, startCall } from './start-call.js'
import type { Subscriber } from './subscriber.js'
import { TargetQueue } from './target-queue.js'

/** What all routes share. It turns requests into calls, or joins them to the calls that they repeat. */
export class Gateway implements Shared {
  setup!: Setup
  readonly admission: Admission
  readonly compiler: Compiler
  readonly calls = new CallList()
  readonly resting = new RestingTargets()
  readonly kept: KeptCalls
  readonly items: KeptItems
  #isInterrupted = false

  constructor(
    settings: Settings,
    private readonly clients: UpstreamClients,
    readonly telemetry: Telemetry,
    readonly capture: CaptureFile | undefined,
  ) {
    this.admission = new Admission(settings.limits)
    this.compiler = new Compiler(this.admission.budget)
    this.kept = new KeptCalls(new KeptStore(settings.limits.keptBytes), telemetry)
    this.items = new KeptItems(this.kept.store, this.admission.budget)
    this.configure(settings)
  }

  configure(settings: Settings): void {
    this.setup = new Setup(settings, this.clients.use(settings.upstreams, settings.proxies))
    this.admission.setLimits(settings.limits)
    this.kept.store.limit = settings.limits.keptBytes
  }

  /** Lets a request to generate in at its head, or throws a `Rejection`. */
  admit(caller: Caller, key: string | undefined): Ticket {
    const ticket = new Ticket(this.admission, caller)
    if (this.kept.mayJoin(caller.name, key)) ticket.enterToJoin()
    else ticket.takePlace()
    return ticket
  }

  /** Subscribes the caller to a new call or to the one that it repeats, or throws a `Rejection`. Takes the ticket over. */
  async open(ticket: Ticket, request: CallRequest, subscriber: Subscriber): Promise<void> {
    const { setup } = this
    const { caller } = ticket
    const { incoming, url, key, lastEventId } = request
    const bodyBytes = incoming.body.length
    const held = new HeldRequest({ incoming, url, hasKey: key !== undefined }, this.compiler)
    let isCall = false
    try {
      const outline = await held.outline()
      const identity = { caller: caller.name, key, digest: outline.digest }
      if (this.kept.join(identity, lastEventId, subscriber)) return
      ticket.takePlace()
      const listed = setup.targetsFor(caller, outline.model, request.bareUpstream)
      if (caller.models && outline.modelListField) {
        throw new Rejection(
          'forbidden',
          `The caller "${caller.name}" is kept to its models, so it may not send ${outline.modelListField}`,
        )
      }
      if (outline.references.length > 0) {
        const { found, bytes } = this.items.find(caller.name, outline.references)
        this.admission.checkSize(bodyBytes + bytes)
        ticket.reserveRequest(bytes)
        held.useItems(found, bytes)
      }
      const targets = new TargetQueue(this.resting.order(listed), held, ticket)
      const first = await targets.next()
      // A twin with the same key may have become a call while this request was compiled.
      if (this.kept.join(identity, undefined, subscriber) || subscriber.isClosed) return
      if (this.#isInterrupted) throw new Rejection('draining', 'lastword is shutting down')
      isCall = true
      startCall({ request, outline, ticket, settings: setup.settings, targets, first }, subscriber, this)
    } finally {
      if (!isCall) {
        held.release()
        ticket.release()
      }
    }
  }

  /**
   * For draining: whether a call is open, a reply is being read, or a caller may still come back for one. That gets
   * `takeover_seconds`, after which a call that is still running is cancelled here.
   */
  isBusy(): boolean {
    const { kept, admission, setup } = this
    if (this.#isInterrupted) return kept.beingRead > 0
    const awaited = kept.stopWaitingForCallers(performance.now() - setup.settings.takeoverMs)
    return awaited + kept.beingRead + admission.openCalls > 0
  }

  interruptAll(): void {
    this.#isInterrupted = true
    for (const call of this.calls.open.values()) call.stop({ how: 'shutdown' })
  }
}
