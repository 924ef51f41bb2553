import { DaemonClient } from './daemon-client.js'
import { printable } from './terminal.js'

export async function reload({ url }: { url?: string }): Promise<void> {
  const daemon = DaemonClient.at(url)
  const reply = await daemon.json<{ restart_needed: string[] }>('POST', '/v1/reload', 'restart_needed')
  console.log(`The daemon at ${daemon.url} has reloaded its configuration.`)
  if (reply.restart_needed.length === 0) return
  console.log(printable(`These changes wait for a restart: ${reply.restart_needed.join(', ')}`))
}
