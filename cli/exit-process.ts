import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'

/** How long the log's reader gets to take the last lines. */
const LAST_LINES_MS = 2000
const FILE_WORK_MS = 1000
const POLL_MS = 10

/**
 * Ends the process, whatever is stuck. `process.exit` waits for every thread, and one that is writing to a hung disk
 * or a stopped terminal never returns, so the process then ends by a signal.
 */
export async function exitProcess(log: Logger): Promise<void> {
  await Promise.race([new Promise((resolve) => log.flush(resolve)), sleep(LAST_LINES_MS)])
  for (let waited = 0; hasFileWork(); waited += POLL_MS) {
    if (waited >= FILE_WORK_MS) process.kill(process.pid, 'SIGKILL')
    await sleep(POLL_MS)
  }
  process.exit()
}

function hasFileWork(): boolean {
  return process.getActiveResourcesInfo().some((resource) => resource.startsWith('FSReq'))
}
