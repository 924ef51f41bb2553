import type { FastifyInstance } from 'fastify'
import { quote } from '../../providers/core/json.js'
import type { Delta, Event } from '../../providers/core/schema/events.js'
import { readRequest } from '../../providers/core/schema/request.js'
import { eventFrame } from '../../sse/writer.js'
import type { Gateway } from '../calls/gateway.js'
import { type Format, relay } from './relay.js'
import { addCallRoute } from './route.js'

const frame = (event: Event): string => eventFrame(event.type, JSON.stringify(event))

/** A delta's frame up to its part. */
const opening = (type: string): string => eventFrame(type, `{"type":"${type}","part":`).trimEnd()
const OPENINGS = {
  text: opening('text'),
  reasoning: opening('reasoning'),
  refusal: opening('refusal'),
  tool_arguments: opening('tool_arguments'),
}

function deltaFrame(delta: Delta): string {
  if (delta.type === 'tool_call') return frame(delta)
  return `${OPENINGS[delta.type]}${delta.part},"text":${quote(delta.text)}}\n\n`
}

const NATIVE: Format = {
  waitsForUpstream: false,
  start: frame,
  delta: deltaFrame,
  heartbeat: (elapsed_ms) => frame({ type: 'heartbeat', elapsed_ms }),
  verdict: frame,
  reply: (verdict) => ({ status: 'failure' in verdict ? 502 : 200, body: verdict }),
}

export function addNativeRoutes(app: FastifyInstance, gateway: Gateway): void {
  addCallRoute(app, gateway, '/v1/stream', (body, reply) => relay(gateway, reply, readRequest(body), NATIVE))
}
