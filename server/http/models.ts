import type { Upstream } from '../../config/upstreams.js'
import { Fault } from '../../providers/core/fault.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import type { Gateway } from '../calls/gateway.js'
import { getJson } from '../upstream/transport/get-json.js'

/** A list is no generation: an upstream that is silent for this long is left out, so that the others show. */
const LIST_TIMEOUT_MS = 3000
const MAX_BYTES = 16 << 20

export async function listModels(gateway: Gateway): Promise<object> {
  const upstreams = [...gateway.settings.upstreams.values()].filter((upstream) => upstream.listed)
  const lists = await Promise.all(upstreams.map((upstream) => modelsOf(upstream, gateway)))
  return { object: 'list', data: lists.flat() }
}

async function modelsOf(upstream: Upstream, { lines, telemetry }: Gateway): Promise<object[]> {
  const { catalogue } = PROTOCOLS[upstream.protocol]
  if (!catalogue) return []
  const { name } = upstream
  try {
    const signal = AbortSignal.timeout(LIST_TIMEOUT_MS)
    const body = await getJson(lines, upstream, { endpoint: catalogue.path, maxBytes: MAX_BYTES, signal })
    return catalogue.read(body).map((id) => ({ id: `${name}/${id}`, object: 'model', created: 0, owned_by: name }))
  } catch (error) {
    const why =
      error instanceof Fault ? { reason: error.reason, http_status: error.facts.status } : { reason: 'silent' }
    telemetry.log.warn({ upstream: name, ...why }, 'An upstream did not list its models')
    return []
  }
}
