import type { WireName } from '../server/demo/formats.js'

/** OpenAI pads each delta with random characters, so that a frame's length does not show its token. */
function obfuscation(index: number): string {
  return ((index + 1) * 2654435761)
    .toString(36)
    .repeat(2)
    .slice(0, 3 + (index % 12))
}

const GEMINI_USAGE =
  '"promptTokenCount": 12,"totalTokenCount": 159,"promptTokensDetails": [{"modality": "TEXT","tokenCount": 12}]'

/** Gives a delta's frame the fields and the padding that the provider's own frames have. */
export const PADDING: Partial<Record<WireName, (frame: string, index: number) => string>> = {
  'openai-chat': (frame, index) =>
    frame
      .replace('"choices"', '"service_tier":"default","system_fingerprint":"fp_ff25b2783a","choices"')
      .replace(
        '"finish_reason":null}]}',
        `"logprobs":null,"finish_reason":null}],"usage":null,"obfuscation":"${obfuscation(index)}"}`,
      ),
  'openai-responses': (frame, index) => frame.replace(/\}\n\n$/, `,"obfuscation":"${obfuscation(index)}"}\n\n`),
  anthropic: (frame, index) => frame.replace(/\}\n\n$/, `${' '.repeat(index % 15)}}\n\n`),
  gemini: (frame, index) =>
    frame
      .replace('"modelVersion"', `"usageMetadata": {"candidatesTokenCount": ${index},${GEMINI_USAGE}},"modelVersion"`)
      .replace(/\n\n$/, '\r\n\r\n'),
}
