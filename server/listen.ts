import type { AddressInfo, Server } from 'node:net'
import { SetupError } from '../config/error.js'

/** Turns a failure to listen into advice. */
export function listenError(error: NodeJS.ErrnoException, host: string, port: number): SetupError {
  const problem = error.code === 'EADDRINUSE' ? 'the port is in use. Choose another with --port' : error.message
  return new SetupError(`cannot listen on ${host}:${port}: ${problem}`)
}

export function urlOf(server: Server): string {
  const { address, port } = server.address() as AddressInfo
  return `http://${address.includes(':') ? `[${address}]` : address}:${port}`
}
