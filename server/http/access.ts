import { hash } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Caller, TokenHolder } from '../../config/callers.js'
import { messageOf } from '../../config/error.js'
import { readSecret } from '../../config/secret.js'
import { isLoopback, type Settings } from '../../config/settings.js'
import { Rejection } from '../../providers/core/rejection.js'

/** Each SDK sends its key in one of these. */
const TOKEN_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key']
const EXPOSED_HEADERS = [
  'request-id',
  'retry-after',
  'retry-after-ms',
  'x-lastword-id',
  'x-lastword-left-out',
  'x-lastword-model',
  'x-request-id',
  'x-should-retry',
].join(', ')

/** Any web page can post to localhost, so only lastword's own and the listed ones are served. Sets the CORS headers. */
export function checkOrigin({ headers, method }: IncomingMessage, response: ServerResponse, settings: Settings): void {
  const { origin, host } = headers
  if (origin === undefined || origin === `http://${host}` || origin === `https://${host}`) return
  if (!settings.allowedOrigins.has(origin)) {
    throw new Rejection('forbidden', "This Origin is not listed in lastword's allowed_origins")
  }
  response.setHeader('vary', 'origin')
  response.setHeader('access-control-allow-origin', origin)
  response.setHeader('access-control-expose-headers', EXPOSED_HEADERS)
  if (method !== 'OPTIONS') return
  response.setHeader('access-control-allow-methods', 'GET, POST, DELETE')
  response.setHeader('access-control-allow-headers', headers['access-control-request-headers'] ?? 'authorization')
  response.setHeader('access-control-allow-private-network', 'true')
  response.setHeader('access-control-max-age', '600')
}

/** A page whose name resolves to 127.0.0.1 needs no `Origin` to read a reply, but it cannot hide its `Host`. */
export function checkHost({ headers }: IncomingMessage): void {
  const [, v6, name] = /^(?:\[(.*)\]|([^:]*))(?::\d+)?$/.exec(headers.host ?? '') ?? []
  if (!isLoopback((v6 ?? name ?? '').toLowerCase())) {
    throw new Rejection('forbidden', 'Without a token, lastword serves only a loopback Host such as localhost')
  }
}

/** Tells callers apart by their tokens. Digests are compared, so the time that it takes gives no token away. */
export class Tokens {
  #holders: readonly TokenHolder[] = []
  #fixed = new Map<string, Caller>()
  /** Their files are read for each request, so a rotated token counts at once. */
  #inFiles: TokenHolder[] = []

  constructor(private readonly onUnreadable: (problem: string) => void) {}

  /** Rejects with a `Rejection`. */
  async identify({ headers }: IncomingMessage, holders: readonly TokenHolder[]): Promise<Caller> {
    if (holders !== this.#holders) this.#use(holders)
    const given = TOKEN_HEADERS.flatMap((name) => {
      const token = name === 'authorization' ? /^bearer +(.+)/i.exec(headers[name] ?? '')?.[1] : headers[name]
      return typeof token === 'string' ? digest(token) : []
    })
    const caller = given.map((token) => this.#fixed.get(token)).find(Boolean) ?? (await this.#findInFiles(given))
    if (caller) return caller
    throw new Rejection('unauthorized', 'Send lastword\'s token as your API key, or as "Authorization: Bearer <token>"')
  }

  #use(holders: readonly TokenHolder[]): void {
    this.#holders = holders
    this.#fixed = new Map(
      holders.flatMap((holder) => ('value' in holder.token ? [[digest(holder.token.value), holder]] : [])),
    )
    this.#inFiles = holders.filter(({ token }) => !('value' in token))
  }

  /** The files are read side by side, so one on a hung mount holds up no other's caller. */
  async #findInFiles(given: string[]): Promise<Caller | undefined> {
    let isAnyUnreadable = false
    const holds = async (holder: TokenHolder): Promise<Caller> => {
      try {
        if (given.includes(digest(await readSecret(holder.token)))) return holder
      } catch (error) {
        isAnyUnreadable = true
        this.onUnreadable(`The token of the caller "${holder.name}" is unavailable: ${messageOf(error)}`)
      }
      return Promise.reject(undefined)
    }
    const caller = await Promise.any(given.length > 0 ? this.#inFiles.map(holds) : []).catch(() => undefined)
    if (caller || !isAnyUnreadable) return caller
    throw new Rejection('unavailable', 'lastword cannot read a token file, so it cannot check this token. See its log')
  }
}

function digest(token: string): string {
  return hash('sha256', token, 'base64')
}
