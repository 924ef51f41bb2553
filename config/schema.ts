import { type Static, Type } from '@sinclair/typebox'
import { ProtocolName } from '../providers/core/schema/events.js'
import { Closed, Dictionary, Nullable, Nullish, Words } from '../providers/core/schema/kit.js'
import { Quirks } from '../providers/core/schema/quirks.js'
import { DIALECTS } from '../providers/dialects.js'

const text = Nullish(Type.String({ minLength: 1 }))
const whole = Nullish(Type.Integer({ minimum: 1 }))
// Anything that is not a name is probably the key itself, and must not be echoed in an error.
const variable = Nullish(
  Type.String({ pattern: '^[A-Za-z_]\\w*$', description: 'the name of an environment variable' }),
)
/** A JavaScript string holds just under 512 MiB. */
const mebibytes = Nullish(Type.Number({ exclusiveMinimum: 0, maximum: 500 }))
/** Timers overflow after 24 days. */
const MAX_SECONDS = 2_000_000

export const CODEX_FIELDS = {
  auth_file: text,
  account_fingerprint: text,
  originator: Nullish(Type.String({ pattern: '^[\\w.-]+$', description: 'one word: the name of your product' })),
  max_concurrent: whole,
}

const UpstreamEntry = Closed({
  protocol: Nullish(ProtocolName),
  dialect: Nullish(Words(Object.keys(DIALECTS))),
  base_url: text,
  api_key_env: variable,
  api_key_file: text,
  headers: Nullish(Dictionary(Type.String({ pattern: '^[\\t -~]*$', description: 'printable ASCII on one line' }))),
  max_tokens: whole,
  ...Type.Partial(Quirks).properties,
  ...CODEX_FIELDS,
})

export const ConfigFile = Closed({
  upstreams: Nullish(Dictionary(Nullable(UpstreamEntry))),
  host: text,
  port: Nullish(Type.Integer({ minimum: 0, maximum: 65535 })),
  token_env: variable,
  token_file: text,
  allowed_origins: Nullish(Type.Array(Type.String())),
  heartbeat_seconds: Nullish(Type.Number({ exclusiveMinimum: 0, maximum: MAX_SECONDS })),
  drain_seconds: Nullish(Type.Number({ minimum: 0, maximum: MAX_SECONDS })),
  limits: Nullish(Closed({ request_mib: mebibytes, frame_mib: mebibytes, answer_mib: mebibytes, open_calls: whole })),
  log_level: Nullish(Words(['info', 'warn', 'error', 'silent'])),
  capture: text,
})

export type UpstreamEntry = Static<typeof UpstreamEntry>
export type ConfigFile = Static<typeof ConfigFile>
