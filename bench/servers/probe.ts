// Preloaded into every measured process, to report its own CPU time and memory.
import { readdirSync } from 'node:fs'
import { Server } from 'node:net'

export interface Sample {
  cpuMicros: number
  rss: number
  peakRss: number
  heap: number
  /** Open sockets and files. */
  descriptors: number
  timers: number
}

process.on('message', (collect) => {
  // Twice, since the first collection runs the finalizers that free buffers.
  if (collect) for (let i = 0; i < 2; i++) globalThis.gc?.()
  const { user, system } = process.cpuUsage()
  const { rss, heapUsed: heap } = process.memoryUsage()
  const peakRss = process.resourceUsage().maxRSS * 1024
  const descriptors = readdirSync('/dev/fd').length
  const timers = process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length
  process.send?.({ cpuMicros: user + system, rss, peakRss, heap, descriptors, timers } satisfies Sample)
})
process.on('disconnect', () => process.exit())

// Portkey has no option for its address, and would listen on every interface.
const { listen } = Server.prototype
Server.prototype.listen = function (this: Server, ...args: unknown[]): Server {
  // A peer that has stalled for seconds would otherwise close the connections that its callers are sending on.
  Object.assign(this, { keepAliveTimeout: 72_000 })
  const isWildcard = typeof args[0] === 'number' && typeof args[1] !== 'string'
  const options = { port: args[0], host: '127.0.0.1', backlog: 4096 }
  return Reflect.apply(listen, this, isWildcard ? [options, ...args.filter((arg) => typeof arg === 'function')] : args)
}
