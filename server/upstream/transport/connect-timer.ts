import { Fault } from '../../../providers/core/fault.js'

/** Reports an upstream as unreachable unless its request has been sent in time. It never limits the wait for a reply. */
export function startConnectTimer(ms: number, isSent: () => boolean, onLate: (fault: Fault) => void): NodeJS.Timeout {
  const message = `Could not connect within ${ms / 1000} s.`
  return setTimeout(() => {
    // After a stall, a finished handshake is noticed only after the timers have fired.
    setImmediate(() => isSent() || onLate(new Fault('unreachable', message, { layer: 'transport' })))
  }, ms)
}
