import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const OFFLINE = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-gpu',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
]

export const CHROMIUM = NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name))).find(
  (path) => existsSync(path),
)

export async function launchBrowser() {
  const { chromium } = await import('playwright-core')
  return chromium.launch({ executablePath: CHROMIUM, args: OFFLINE, env: { PATH: process.env.PATH } })
}
