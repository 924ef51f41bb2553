import type { ProtocolName } from '../providers/core/schema/events.js'
import { DIALECTS } from '../providers/dialects.js'
import { PLATFORMS, type Platform } from '../providers/platforms.js'
import { PROTOCOLS } from '../providers/protocols.js'
import { SetupError } from './error.js'
import { CODEX_FIELDS, CREDENTIAL_FIELDS, type UpstreamEntry } from './upstream-schema.js'

/** Throws a `SetupError` for a field that does not apply to the upstream. `at` is its place in the file. */
export function checkFields(
  at: string,
  entry: UpstreamEntry,
  protocol: ProtocolName,
  cloud: Platform | undefined,
): void {
  const refuse = (fields: string[], reason: string): void => {
    const field = fields.find((key) => entry[key as keyof UpstreamEntry] != null)
    if (field) throw new SetupError(`${at}.${field} ${reason}`)
  }
  const onlyFor = (fits: (platform: Platform) => unknown): string => {
    const names = Object.entries(PLATFORMS).flatMap(([name, platform]) => (fits(platform) ? name : []))
    return `applies to the dialects ${names.join(' and ')} alone`
  }
  const { usesLogin, typedEvents } = PROTOCOLS[protocol]
  if (usesLogin) {
    const fields = ['base_url', 'max_tokens', 'auth_header', ...Object.keys(CREDENTIAL_FIELDS)]
    refuse(fields, `does not apply to protocol ${protocol}`)
  } else {
    refuse(Object.keys(CODEX_FIELDS), 'applies to protocol codex alone')
  }
  const dialectsProtocol = DIALECTS[entry.dialect ?? '']?.protocol ?? protocol
  if (usesLogin !== PROTOCOLS[dialectsProtocol].usesLogin || (cloud && cloud.protocol !== protocol)) {
    refuse(['dialect'], `does not speak ${protocol}`)
  }
  if (entry.repeats_finish && typedEvents) {
    refuse(['repeats_finish'], 'applies to openai-chat and gemini')
  }
  const cloudFields: Record<string, (platform: Platform) => unknown> = {
    auth: ({ auth }) => auth === entry.auth,
    region: ({ regionVariables }) => regionVariables,
    project: ({ projectVariables }) => projectVariables,
  }
  for (const [field, fits] of Object.entries(cloudFields)) {
    if (!cloud || !fits(cloud)) refuse([field], onlyFor(fits))
  }
}
