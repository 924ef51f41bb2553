import { type Static, Type } from '@sinclair/typebox'
import { Closed, Dictionary, Nullish, OneOfTypes, Words } from '../providers/core/schema/kit.js'
import { Upstreams } from './upstream-schema.js'

const name = Type.String({ minLength: 1 })
const text = Nullish(name)
const whole = Nullish(Type.Integer({ minimum: 1 }))
// Anything that is not a name is probably the token itself, and must not be echoed in an error.
const variable = Nullish(
  Type.String({ pattern: '^[A-Za-z_]\\w*$', description: 'the name of an environment variable' }),
)
/** A JavaScript string holds just under 512 MiB. */
const stringMebibytes = Nullish(Type.Number({ exclusiveMinimum: 0, maximum: 500 }))
const mebibytes = Nullish(Type.Number({ exclusiveMinimum: 0 }))
/** Timers overflow after 24 days. */
const MAX_SECONDS = 2_000_000
const seconds = Nullish(Type.Number({ minimum: 0, maximum: MAX_SECONDS }))

const CallerEntry = Closed({
  token_env: variable,
  token_file: text,
  models: Nullish(Type.Array(name)),
  open_calls: whole,
  admin: Nullish(Type.Boolean()),
})

export const ConfigFile = Closed({
  upstreams: Nullish(Upstreams),
  models: Nullish(Dictionary(OneOfTypes(name, Type.Array(name, { minItems: 1 })))),
  callers: Nullish(Dictionary(CallerEntry)),
  host: text,
  port: Nullish(Type.Integer({ minimum: 0, maximum: 65535 })),
  token_env: variable,
  token_file: text,
  allowed_origins: Nullish(Type.Array(Type.String())),
  stream_tool_calls: Nullish(Type.Boolean()),
  heartbeat_seconds: Nullish(Type.Number({ exclusiveMinimum: 0, maximum: MAX_SECONDS })),
  keep_seconds: seconds,
  takeover_seconds: seconds,
  drain_seconds: seconds,
  limits: Nullish(
    Closed({
      request_mib: stringMebibytes,
      frame_mib: stringMebibytes,
      answer_mib: stringMebibytes,
      open_calls: whole,
      kept_mib: mebibytes,
      memory_mib: mebibytes,
    }),
  ),
  log_level: Nullish(Words(['info', 'warn', 'error', 'silent'])),
  capture: text,
})

export type ConfigFile = Static<typeof ConfigFile>
