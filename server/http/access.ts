import { timingSafeEqual } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Secret } from '../../config/secret.js'
import { isLoopback, type Settings } from '../../config/settings.js'
import { Rejection } from '../../providers/core/rejection.js'

/** Any web page can post to localhost, so a page is served only if its origin is listed. Sets the CORS headers. */
export function checkOrigin({ headers, method }: IncomingMessage, response: ServerResponse, settings: Settings): void {
  const { origin } = headers
  if (origin === undefined) return
  if (!settings.allowedOrigins.has(origin)) {
    throw new Rejection('forbidden', 'This Origin is not listed in allowed_origins')
  }
  response.setHeader('vary', 'origin')
  response.setHeader('access-control-allow-origin', origin)
  response.setHeader('access-control-expose-headers', 'x-request-id, retry-after, retry-after-ms, x-should-retry')
  if (method !== 'OPTIONS') return
  response.setHeader('access-control-allow-methods', 'GET, POST')
  response.setHeader('access-control-allow-headers', headers['access-control-request-headers'] ?? 'authorization')
  response.setHeader('access-control-allow-private-network', 'true')
  response.setHeader('access-control-max-age', '600')
}

/** A page whose name resolves to 127.0.0.1 needs no `Origin` to read a reply, but it cannot hide its `Host`. */
export function checkHost({ headers }: IncomingMessage): void {
  const [, v6, name] = /^(?:\[(.*)\]|([^:]*))(?::\d+)?$/.exec(headers.host ?? '') ?? []
  if (!isLoopback((v6 ?? name ?? '').toLowerCase())) {
    throw new Rejection('forbidden', 'Without a token, only a loopback Host such as localhost is served')
  }
}

export function checkToken({ headers }: IncomingMessage, token: Secret): void {
  const given = Buffer.from(/^bearer +(.*)/i.exec(headers.authorization ?? '')?.[1] ?? '')
  const expected = Buffer.from(readToken(token))
  const sameLength = given.length === expected.length
  if (!timingSafeEqual(sameLength ? given : expected, expected) || !sameLength) {
    throw new Rejection('unauthorized', 'Send lastword\'s token as "Authorization: Bearer <token>"')
  }
}

function readToken(token: Secret): string {
  try {
    return token.read()
  } catch {
    throw new Rejection('unauthorized', 'lastword cannot read its token file, so it serves nobody')
  }
}
