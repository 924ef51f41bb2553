import { type Static, Type } from '@sinclair/typebox'
import { Closed, Dictionary, Nullish, OneOfTypes, Words } from '../providers/core/schema/kit.js'
import { OptionalCount, OptionalText, OptionalVariable, Upstreams } from './upstream-schema.js'

const name = Type.String({ minLength: 1 })
/** A JavaScript string holds just under 512 MiB. */
const stringMebibytes = Nullish(Type.Number({ exclusiveMinimum: 0, maximum: 500 }))
const mebibytes = Nullish(Type.Number({ exclusiveMinimum: 0 }))
/** Timers overflow after 24 days. */
const MAX_SECONDS = 2_000_000
const seconds = Nullish(Type.Number({ minimum: 0, maximum: MAX_SECONDS }))

const CallerEntry = Closed({
  token_env: OptionalVariable,
  token_file: OptionalText,
  models: Nullish(Type.Array(name)),
  open_calls: OptionalCount,
  admin: Nullish(Type.Boolean()),
})

export const ConfigFile = Closed({
  upstreams: Nullish(Upstreams),
  models: Nullish(Dictionary(OneOfTypes(name, Type.Array(name, { minItems: 1 })))),
  callers: Nullish(Dictionary(CallerEntry)),
  host: OptionalText,
  port: Nullish(Type.Integer({ minimum: 0, maximum: 65535 })),
  token_env: OptionalVariable,
  token_file: OptionalText,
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
      open_calls: OptionalCount,
      kept_mib: mebibytes,
      memory_mib: mebibytes,
    }),
  ),
  log_level: Nullish(Words(['info', 'warn', 'error', 'silent'])),
  capture: OptionalText,
})

export type ConfigFile = Static<typeof ConfigFile>
