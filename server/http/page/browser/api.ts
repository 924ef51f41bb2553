import type { CallSummary } from '../../../calls/call-summary.js'

const TOKEN_KEY = 'lastword-token'

/** The daemon answered, and said no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null
}

export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY)
  else sessionStorage.setItem(TOKEN_KEY, token)
}

export async function listCalls(signal: AbortSignal): Promise<CallSummary[]> {
  const response = await send('v1/calls', { signal })
  return ((await response.json()) as { calls: CallSummary[] }).calls
}

export async function cancelCall(id: string): Promise<void> {
  await send(`v1/calls/${encodeURIComponent(id)}`, { method: 'DELETE' })
}

/** The key lets the call go on unread. A browser has six connections to a host, and the list needs one of them. */
export async function startDemoCall(model: string): Promise<void> {
  const response = await send('v1/stream', {
    method: 'POST',
    headers: { 'idempotency-key': crypto.getRandomValues(new Uint32Array(4)).join('-') },
    body: JSON.stringify({ model, messages: [{ role: 'user', content: 'Hi' }] }),
  })
  await response.body?.cancel()
}

/** Paths are relative, so that the page also works under a proxy's prefix. */
async function send(path: string, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers)
  if (hasToken()) headers.set('authorization', `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`)
  const response = await fetch(path, { ...init, headers, cache: 'no-store' })
  if (response.ok) return response
  const body = (await response.json().catch(() => null)) as { error?: { message?: string } } | null
  throw new Refusal(response.status, body?.error?.message ?? `The gateway answered ${response.status}`)
}
