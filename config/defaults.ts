import { createRequire } from 'node:module'

export const VERSION: string = createRequire(import.meta.url)('../../package.json').version

export const DEFAULTS = {
  host: '127.0.0.1',
  port: 5278,
  file: 'lastword.yaml',
  tokenVariable: 'LASTWORD_TOKEN',
  heartbeatSeconds: 15,
  keepSeconds: 3600,
  takeoverSeconds: 10,
  limits: { request_mib: 64, frame_mib: 64, answer_mib: 256, open_calls: 16384, kept_mib: 256 },
}
