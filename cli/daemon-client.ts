import { request as httpRequest, type IncomingMessage } from 'node:http'
import { text as readAll } from 'node:stream/consumers'
import { DEFAULTS } from '../config/defaults.js'
import { SetupError } from '../config/error.js'
import { dig, tryParse } from '../providers/core/json.js'

export const URL_VARIABLE = 'LASTWORD_URL'
/** The system probes a silent connection after this long, which is how a change of network gets noticed. */
const TCP_KEEP_ALIVE_MS = 20_000

export interface SendOptions {
  headers?: Record<string, string>
  body?: string
  signal?: AbortSignal
}

/** A request got no response. */
export class NoResponse extends SetupError {
  /** If not, the daemon cannot have seen the request. */
  readonly hadConnected: boolean
  readonly code: string | undefined

  constructor(url: string, error: NodeJS.ErrnoException, hadConnected: boolean) {
    const advice = hadConnected ? '' : `. Start one with "lastword serve", or check --url and ${URL_VARIABLE}`
    super(`no daemon answers at ${url} (${error.code ?? error.message})${advice}`)
    this.hadConnected = hadConnected
    this.code = error.code
  }
}

/** How the commands talk to a daemon. Like the daemon, it has no timeouts. */
export class DaemonClient {
  readonly url: string

  constructor(
    address: string,
    private readonly token: string | undefined,
  ) {
    this.url = baseUrlOf(address)
  }

  /** The daemon that `--url` names, else the one in the environment, else the one at the default address. */
  static at(address: string | undefined): DaemonClient {
    const { [URL_VARIABLE]: variable, [DEFAULTS.tokenVariable]: token = '' } = process.env
    if (!/^[ -~]*$/.test(token.trim())) {
      throw new SetupError(`$${DEFAULTS.tokenVariable} must hold one line of printable ASCII`)
    }
    return new DaemonClient(address ?? (variable || `${DEFAULTS.host}:${DEFAULTS.port}`), token.trim())
  }

  /** Resolves with the response's head, whatever its status. Rejects with a `NoResponse`. */
  async send(method: string, path: string, { headers, body, signal }: SendOptions = {}): Promise<IncomingMessage> {
    const request = this.url.startsWith('https:') ? (await import('node:https')).request : httpRequest
    const authorization = this.token ? { authorization: `Bearer ${this.token}` } : {}
    return new Promise((resolve, reject) => {
      let hadConnected = false
      request(this.url + path, { method, headers: { ...headers, ...authorization }, signal, agent: false }, resolve)
        .on('socket', (socket) => {
          socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS).once('encrypted' in socket ? 'secureConnect' : 'connect', () => {
            hadConnected = true
          })
        })
        .on('error', (error) => reject(new NoResponse(this.url, error, hadConnected)))
        .end(body)
    })
  }

  /** The JSON of a successful reply, which must have the field `expected`. Anything else is a `SetupError`. */
  async json<T>(method: string, path: string, expected: keyof T & string, options?: SendOptions): Promise<T> {
    const response = await this.send(method, path, options)
    if (response.statusCode !== 200) throw await this.refusal(response)
    const body = await readJson(response)
    if (dig(body, expected) !== undefined) return body as T
    throw new SetupError(`the reply from ${this.url} was cut, or is not lastword's`)
  }

  /** The error for a response that is not a success. */
  async refusal(response: IncomingMessage): Promise<SetupError> {
    const message = dig(await readJson(response), 'error', 'message')
    if (typeof message !== 'string') return new SetupError(`${this.url} answered ${response.statusCode}`)
    if (response.statusCode !== 401) return new SetupError(message)
    const problem = this.token ? 'does not accept the token in' : 'needs a token: set'
    return new SetupError(`the daemon at ${this.url} ${problem} ${DEFAULTS.tokenVariable}`)
  }
}

export function callPath(id: string): string {
  return `/v1/calls/${encodeURIComponent(id)}`
}

async function readJson(response: IncomingMessage): Promise<unknown> {
  return tryParse(await readAll(response).catch(() => ''))
}

/** Takes `host:port` or a URL, also one that was copied from an SDK's settings with its `/v1`. */
function baseUrlOf(address: string): string {
  const url = URL.parse(address.includes('://') ? address : `http://${address}`)
  // A port alone would pass for an IP address, and the token would be sent there.
  if (!url || /^\d+$/.test(address) || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    const forms = `host:port or a URL such as http://${DEFAULTS.host}:${DEFAULTS.port}, with no user name or query`
    throw new SetupError(`--url and ${URL_VARIABLE} take ${forms}`)
  }
  return url.origin + url.pathname.replace(/(\/v1(\/stream)?)?\/*$/, '')
}
