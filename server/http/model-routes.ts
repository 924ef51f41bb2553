import type { FastifyInstance } from 'fastify'
import { mayUseModel } from '../../config/callers.js'
import { Fault } from '../../providers/core/fault.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { Gateway } from '../calls/gateway.js'
import type { UpstreamClient } from '../upstream/client.js'

/** A list is no generation: an upstream that is silent for this long is left out, so that the others show. */
const LIST_TIMEOUT_MS = 3000

export function addModelRoutes(app: FastifyInstance, gateway: Gateway): void {
  const listings = new Map<UpstreamClient, Promise<string[] | undefined>>()

  /** `undefined` where the upstream gives no list. Callers share a listing, so they cannot multiply the requests. */
  function modelsOf(client: UpstreamClient): Promise<string[] | undefined> {
    const listing = listings.get(client) ?? list(client).finally(() => listings.delete(client))
    listings.set(client, listing)
    return listing
  }

  async function list(client: UpstreamClient): Promise<string[] | undefined> {
    try {
      return await client.listModels(AbortSignal.timeout(LIST_TIMEOUT_MS))
    } catch (error) {
      const why =
        error instanceof Fault ? { reason: error.reason, http_status: error.facts.status } : { reason: 'silent' }
      gateway.telemetry.log.warn({ upstream: client.upstream.name, ...why }, 'An upstream did not list its models')
      return undefined
    }
  }

  app.get('/v1/models', async ({ caller }) => {
    const { settings, clients } = gateway.setup
    const named = settings.models.flatMap(({ name }) => (name.includes('*') ? [] : entry(name, 'lastword')))
    const listed = [...clients].filter(([, { upstream }]) => upstream.listed)
    const lists = listed.map(async ([name, client]) =>
      (await modelsOf(client))?.map((id) => entry(`${name}/${id}`, name)),
    )
    const data = [...named, ...(await Promise.all(lists)).flatMap((models) => models ?? [])]
    return { object: 'list', data: data.filter(({ id }) => mayUseModel(caller, id)), has_more: false }
  })

  app.get<{ Params: { '*': string } }>('/v1/models/*', async ({ caller, params: { '*': id }, headers }) => {
    const bareUpstream = headers['anthropic-version'] ? 'anthropic' : 'openai'
    const [target] = gateway.setup.targetsFor(caller, id, bareUpstream)
    const isNamed = gateway.setup.settings.models.some(({ name }) => name === id)
    if (!target || isNamed) return entry(id, 'lastword')
    const upstream = target.client.upstream.name
    if ((await modelsOf(target.client))?.includes(target.model) ?? true) return entry(id, upstream)
    throw new Rejection('not_found', `The upstream "${upstream}" does not list this model`)
  })
}

/** One object that both OpenAI's and Anthropic's SDKs can read. */
function entry(id: string, owner: string): { id: string } & Record<string, unknown> {
  const openAi = { object: 'model', created: 0, owned_by: owner }
  return { id, ...openAi, type: 'model', display_name: id, created_at: '1970-01-01T00:00:00Z' }
}
