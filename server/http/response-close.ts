import type { ServerResponse } from 'node:http'
import type { Socket } from 'node:net'

/** The listeners of each connection's pipelined responses. */
const QUEUED = new WeakMap<Socket, Set<() => void>>()

export function isClosed(response: ServerResponse): boolean {
  return response.destroyed || response.req.socket.destroyed
}

/** Calls `listener` once, when the response has been sent or its connection has closed. */
export function onClose(response: ServerResponse, listener: () => void): void {
  if (isClosed(response)) listener()
  else if (response.socket) response.on('close', listener)
  else {
    // A pipelined response has no socket until its turn, and never closes if the connection does so first.
    const listeners = queuedOn(response.req.socket).add(listener)
    response.on('close', () => listeners.delete(listener) && listener())
  }
}

function queuedOn(socket: Socket): Set<() => void> {
  const known = QUEUED.get(socket)
  if (known) return known
  const listeners = new Set<() => void>()
  QUEUED.set(socket, listeners)
  socket.once('close', () => {
    for (const listener of listeners) if (listeners.delete(listener)) listener()
  })
  return listeners
}
