import type { Settings } from '../../config/settings.js'
import type { Reply, ReplySink } from '../../providers/core/encoding/reply.js'
import { NativeReply } from '../../providers/native/encoder.js'
import { createReply } from '../../providers/replies.js'
import type { CallRecord } from '../observe/call-record.js'
import type { CaptureFile } from '../observe/capture/capture-file.js'
import type { Telemetry } from '../observe/telemetry.js'
import type { Ticket } from './admission.js'
import { Call } from './call.js'
import { newCallId } from './call-id.js'
import type { CallList } from './call-list.js'
import { CallOutput } from './call-output.js'
import { Delivery } from './delivery.js'
import type { RestingTargets } from './failover.js'
import type { KeptCalls } from './kept-calls.js'
import type { KeptItems } from './kept-items.js'
import { ReplyWriter } from './reply-writer.js'
import type { Outline, Received } from './request-bytes.js'
import type { Subscriber } from './subscriber.js'
import type { NextTarget, TargetQueue } from './target-queue.js'

/** A request to generate, once its body has arrived. */
export interface CallRequest extends Omit<Received, 'hasKey'> {
  route: string
  /** The upstream for a model's name that names none. */
  bareUpstream: string | undefined
  key: string | undefined
  lastEventId: string | undefined
  traceparent: string | undefined
}

/** A request that can no longer be rejected. */
export interface Accepted {
  request: CallRequest
  outline: Outline
  ticket: Ticket
  settings: Settings
  targets: TargetQueue
  first: NextTarget
}

/** What all calls share. */
export interface Shared {
  calls: CallList
  kept: KeptCalls
  items: KeptItems
  resting: RestingTargets
  telemetry: Telemetry
  capture: CaptureFile | undefined
}

/** Puts a call together with its reply and its first subscriber, and sends it to its first target. */
export function startCall(accepted: Accepted, subscriber: Subscriber, shared: Shared): void {
  const { request, outline, ticket, settings, targets, first } = accepted
  const { calls, kept, resting, telemetry, capture } = shared
  const record = recordOf(accepted)
  const { id, caller } = record
  const delivery = new Delivery(id, { caller, key: request.key, digest: outline.digest }, ticket, settings, kept)
  const output = new CallOutput(request.key !== undefined, ticket.memory, delivery)
  const reply = replyTo(accepted, id, output, shared.items)
  const writer = new ReplyWriter(id, reply, output, outline.stream ? settings.heartbeatMs : undefined)
  const call: Call = new Call(record, targets, writer, {
    limits: settings.limits,
    memory: ticket.memory,
    capture,
    telemetry,
    resting,
    onVerdict(verdict, callerLeft) {
      calls.end(call, verdict, callerLeft)
      delivery.callEnded(verdict)
    },
  })
  calls.add(call)
  delivery.begin(call, output)
  delivery.subscribe(subscriber, 0)
  call.startTarget(first)
}

function recordOf({ request, outline, ticket, first }: Accepted): CallRecord {
  return {
    id: newCallId(),
    caller: ticket.caller.name,
    route: request.route,
    requestedModel: outline.model,
    upstream: first.target.client.upstream.name,
    model: first.target.model,
    traceparent: request.traceparent,
    startedAt: performance.now(),
    firstDeltaAt: null,
    attempts: [],
  }
}

function replyTo(
  { request, outline, ticket, settings }: Accepted,
  id: string,
  sink: ReplySink,
  items: KeptItems,
): Reply {
  const { api } = request.incoming
  const { caller, memory } = ticket
  const { holdsToolCalls: holdsCalls, keepMs } = settings
  const keepItem = (item: string, json: string): void => items.keep(caller.name, item, json, keepMs)
  const context = { id, stream: outline.stream, holdsCalls, createdAt: Date.now(), memory, sink, keepItem }
  return api === 'native' ? new NativeReply(context, request.key !== undefined) : createReply(api, context)
}
