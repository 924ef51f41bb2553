import type { Caller } from '../../config/callers.js'
import type { Settings } from '../../config/settings.js'
import type { Reply } from '../../providers/core/encoding/reply.js'
import { Rejection } from '../../providers/core/rejection.js'
import { NativeReply } from '../../providers/native/encoder.js'
import { createReply } from '../../providers/replies.js'
import type { CaptureFile } from '../observe/capture/capture-file.js'
import type { CallRecord, Telemetry } from '../observe/telemetry.js'
import type { UpstreamClients } from '../upstream/clients.js'
import { Admission, Ticket } from './admission.js'
import { Call } from './call.js'
import { newCallId } from './call-id.js'
import { CallList } from './call-list.js'
import type { CallOutput, Subscriber } from './call-output.js'
import { Compiler } from './compiler.js'
import { Delivery } from './delivery.js'
import { RestingTargets } from './failover.js'
import { KeptCalls } from './kept-calls.js'
import { KeptItems } from './kept-items.js'
import { KeptStore } from './kept-store.js'
import { ReplyWriter } from './reply-writer.js'
import type { Outline, Received } from './request-bytes.js'
import { Setup } from './setup.js'
import { TargetQueue } from './target-queue.js'

/** A request to generate, once its body has arrived. */
export interface CallRequest extends Omit<Received, 'hasKey'> {
  route: string
  /** The upstream for a model's name that names none. */
  bareUpstream: string | undefined
  key: string | undefined
  lastEventId: string | undefined
  traceparent: string | undefined
}

/** What all routes share. It turns requests into calls, or joins them to the calls that they repeat. */
export class Gateway {
  setup!: Setup
  readonly admission: Admission
  readonly calls = new CallList()
  readonly compiler = new Compiler()
  readonly #resting = new RestingTargets()
  readonly #store = new KeptStore(0)
  readonly #kept = new KeptCalls(this.#store, (error, id) => this.telemetry.bug(error, id))
  readonly #items: KeptItems
  #isInterrupted = false

  constructor(
    settings: Settings,
    private readonly clients: UpstreamClients,
    readonly telemetry: Telemetry,
    private readonly capture: CaptureFile | undefined,
  ) {
    this.admission = new Admission(settings.limits)
    this.#items = new KeptItems(this.#store, this.admission.budget)
    this.configure(settings)
  }

  configure(settings: Settings): void {
    this.setup = new Setup(settings, this.clients.use(settings.upstreams, settings.proxies))
    this.admission.setLimits(settings.limits)
    this.#store.limit = settings.limits.keptBytes
  }

  /** Lets a request in at its head, or throws a `Rejection`. One that may be a join needs no place yet. */
  admit(caller: Caller, key: string | undefined): Ticket {
    const ticket = new Ticket(this.admission, caller)
    if (!this.#kept.mayJoin(caller.name, key)) ticket.takePlace()
    return ticket
  }

  /** Subscribes the caller to a new call or to the one that it repeats, or throws a `Rejection`. Takes over the ticket. */
  async open(ticket: Ticket, request: CallRequest, subscriber: Subscriber): Promise<void> {
    const { setup } = this
    const { caller } = ticket
    const { incoming, url, key, lastEventId } = request
    const held = this.compiler.hold({ incoming, url, hasKey: key !== undefined }, setup.settings.limits.memoryBytes)
    let isCall = false
    try {
      const outline = await held.outline()
      const identity = { caller: caller.name, key, digest: outline.digest }
      if (this.#kept.join(identity, lastEventId, subscriber)) return
      ticket.takePlace()
      const targets = this.#resting.order(setup.targetsFor(caller, outline.model, request.bareUpstream))
      const queue = new TargetQueue(targets, held, this.#items.find(caller.name, outline.references), ticket)
      const first = await queue.next()
      // A twin with the same key may have become a call while this request was compiled.
      if (this.#kept.join(identity, undefined, subscriber) || subscriber.isClosed) return
      if (this.#isInterrupted) throw new Rejection('draining', 'lastword is shutting down')
      isCall = true
      const { settings } = setup
      const delivery = new Delivery(newCallId(), identity, ticket.memory, settings, this.#kept)
      const output = delivery.output as CallOutput
      delivery.subscribe(output, subscriber, 0)
      const reply = this.#replyTo(request, outline, delivery, ticket, output, settings)
      const writer = new ReplyWriter(delivery.id, reply, output, outline.stream ? settings.heartbeatMs : undefined)
      this.#newCall(recordOf(delivery, request, outline), queue, writer, delivery, ticket, settings).try(first)
    } finally {
      if (!isCall) {
        held.release?.()
        ticket.release()
      }
    }
  }

  /**
   * For draining: whether a call is open, a reply is being read, or a caller may still come back for one. That gets
   * `takeover_seconds`, after which its call is cancelled here.
   */
  isBusy(): boolean {
    const kept = this.#kept
    if (this.#isInterrupted) return kept.beingRead > 0
    const awaited = kept.forgetDesertedBefore(performance.now() - this.setup.settings.takeoverMs)
    return awaited + kept.beingRead + this.admission.openCalls > 0
  }

  interruptAll(): void {
    this.#isInterrupted = true
    for (const call of this.calls.open.values()) call.stop({ how: 'shutdown' })
  }

  #replyTo(
    { incoming: { api }, key }: CallRequest,
    { stream }: Outline,
    { id }: Delivery,
    { caller, memory }: Ticket,
    sink: CallOutput,
    { holdsToolCalls: holdsCalls, keepMs }: Settings,
  ): Reply {
    const keepItem = (item: string, json: string): void => this.#items.keep(caller.name, item, json, keepMs)
    const context = { id, stream, holdsCalls, createdAt: Date.now(), memory, sink, keepItem }
    return api === 'native' ? new NativeReply(context, key !== undefined) : createReply(api, context)
  }

  #newCall(
    record: CallRecord,
    queue: TargetQueue,
    writer: ReplyWriter,
    delivery: Delivery,
    ticket: Ticket,
    { limits }: Settings,
  ): Call {
    const call: Call = new Call(record, queue, writer, {
      limits,
      memory: ticket.memory,
      capture: this.capture,
      telemetry: this.telemetry,
      resting: this.#resting,
      onVerdict: (verdict, callerLeft) => {
        ticket.releasePlace()
        this.calls.end(call, verdict, callerLeft)
        delivery.callEnded(verdict)
      },
    })
    delivery.call = call
    this.calls.add(call)
    return call
  }
}

function recordOf({ id, identity }: Delivery, { route, traceparent }: CallRequest, { model }: Outline): CallRecord {
  const { caller } = identity
  const startedAt = performance.now()
  return {
    id,
    caller,
    route,
    requestedModel: model,
    upstream: '',
    model,
    traceparent,
    startedAt,
    firstDeltaAt: null,
    attempts: [],
  }
}
