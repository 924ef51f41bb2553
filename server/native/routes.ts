import type { FastifyInstance } from 'fastify'
import type { Event } from '../../providers/schema/events.js'
import { readRequest } from '../../providers/schema/request.js'
import { eventFrame } from '../../sse/writer.js'
import type { Gateway } from '../gateway.js'
import { type Format, relay } from '../relay.js'
import { addCallRoute } from '../route.js'

const frame = (event: Event): string => eventFrame(event.type, JSON.stringify(event))

const NATIVE: Format = {
  waitsForUpstream: false,
  start: frame,
  delta: frame,
  heartbeat: (elapsed_ms) => frame({ type: 'heartbeat', elapsed_ms }),
  verdict: frame,
  reply: (verdict) => ({ status: 'failure' in verdict ? 502 : 200, body: verdict }),
}

export function addNativeRoutes(app: FastifyInstance, gateway: Gateway): void {
  addCallRoute(app, gateway, '/v1/stream', (body, reply) => relay(gateway, reply, readRequest(body), NATIVE))
}
