import type { Forwarded } from '../../providers/compile.js'
import { asFault } from '../../providers/core/fault.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { UpstreamClient } from '../upstream/client.js'
import type { Ticket } from './admission.js'
import { HeldRequest } from './compiler.js'
import type { Gateway } from './gateway.js'
import type { ForwardArguments } from './request-bytes.js'
import type { CallRequest } from './start-call.js'

type ForwardedReply = Awaited<ReturnType<UpstreamClient['forward']>> & { target: string }

/**
 * Sends a request that generates nothing to the first of its model's targets that has the endpoint. There is no
 * failover, since another model's counts and vectors are no substitute. Throws a `Rejection`.
 */
export async function forward(
  { setup, compiler, telemetry }: Gateway,
  { caller, memory }: Ticket,
  kind: ForwardArguments[0],
  { incoming, url, route, bareUpstream }: Pick<CallRequest, 'incoming' | 'url' | 'route' | 'bareUpstream'>,
  signal: AbortSignal,
): Promise<ForwardedReply> {
  const held = new HeldRequest({ incoming, url, hasKey: false }, compiler)
  try {
    let refusal: unknown
    for (const { name, client, model } of setup.targetsFor(caller, (await held.outline()).model, bareUpstream)) {
      let request: Forwarded
      try {
        request = await held.forward(kind, { target: client.upstream, model })
      } catch (error) {
        refusal ??= error
        continue
      }
      const upstream = client.upstream.name
      const reply = await client.forward(request, signal, memory).catch((error) => {
        const { message } = signal.aborted ? { message: 'The caller left.' } : asFault(error)
        throw new Rejection('upstream_failed', `lastword got no reply from the upstream "${upstream}". ${message}`)
      })
      telemetry.log.info({ caller: caller.name, route, upstream, http_status: reply.status }, 'forwarded')
      return { ...reply, target: name }
    }
    throw refusal
  } finally {
    held.release()
  }
}
