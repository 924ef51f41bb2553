import { type Static, Type } from '@sinclair/typebox'
import { ProtocolName } from '../providers/core/schema/events.js'
import { Closed, Dictionary, Nullable, Nullish, OneOfTypes, Words } from '../providers/core/schema/kit.js'
import { Quirks } from '../providers/core/schema/quirks.js'
import { DIALECTS } from '../providers/dialects.js'

export const OptionalText = Nullish(Type.String({ minLength: 1 }))
export const OptionalCount = Nullish(Type.Integer({ minimum: 1 }))
// Anything that is not a name is probably the key itself, and must not be echoed in an error.
export const OptionalVariable = Nullish(
  Type.String({ pattern: '^[A-Za-z_]\\w*$', description: 'the name of an environment variable' }),
)

export const CODEX_FIELDS = {
  auth_file: OptionalText,
  account_fingerprint: OptionalText,
  originator: Nullish(Type.String({ pattern: '^[\\w.-]+$', description: 'one word: the name of your product' })),
  max_concurrent: OptionalCount,
}

/** The ways to name an upstream's credentials, of which it takes one. */
export const CREDENTIAL_FIELDS = {
  api_key_env: OptionalVariable,
  api_key_file: OptionalText,
  api_key_command: Nullish(Type.Array(Type.String(), { minItems: 1 })),
  auth: Nullish(Words(['aws', 'google'])),
}

const UpstreamEntry = Closed({
  protocol: Nullish(ProtocolName),
  dialect: Nullish(Words(Object.keys(DIALECTS))),
  base_url: OptionalText,
  region: OptionalText,
  project: OptionalText,
  headers: Nullish(Dictionary(Type.String({ pattern: '^[\\t -~]*$', description: 'printable ASCII on one line' }))),
  max_tokens: OptionalCount,
  cache: Nullish(Type.Boolean()),
  ...CREDENTIAL_FIELDS,
  ...Type.Partial(Quirks).properties,
  ...CODEX_FIELDS,
})

const Off = Type.Literal(false, { description: 'false, which switches a built-in upstream off, or its settings' })

/** The config file's `upstreams`. */
export const Upstreams = Dictionary(OneOfTypes(Off, Nullable(UpstreamEntry)))

export type UpstreamEntry = Static<typeof UpstreamEntry>
export type Upstreams = Static<typeof Upstreams>
