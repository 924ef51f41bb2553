import { SetupError } from '../../config/error.js'
import { isObject, tryParse } from '../../providers/core/json.js'
import type { ProtocolName } from '../../providers/core/schema/events.js'
import { SseParser } from '../../sse/parser.js'

const MAX_LOOKAHEAD_BYTES = 64 << 20

/** Reads until a frame shows the protocol, and returns it, if one does, with the chunks that it has taken. */
export async function detectProtocol(
  chunks: AsyncIterator<Buffer>,
): Promise<{ protocol: ProtocolName | undefined; taken: Buffer[] }> {
  const taken: Buffer[] = []
  let protocol: ProtocolName | undefined
  const parser = new SseParser(({ data }) => {
    protocol ??= protocolOf(tryParse(data))
  })
  while (!protocol && parser.bytes < MAX_LOOKAHEAD_BYTES) {
    const { done, value } = await chunks.next()
    if (done) break
    taken.push(value)
    parser.push(value)
  }
  return { protocol, taken }
}

function protocolOf(json: unknown): ProtocolName | undefined {
  if (!isObject(json)) return undefined
  const type = typeof json.type === 'string' ? json.type : ''
  if (type === 'start' && json.upstream) {
    throw new SetupError(
      "this is lastword's own stream, whose last event is its verdict. To see the provider's, use --capture",
    )
  }
  if (type.startsWith('response.')) return 'openai-responses'
  if (/^(message|content_block)_/.test(type)) return 'anthropic'
  if ('choices' in json) return 'openai-chat'
  return 'candidates' in json || 'promptFeedback' in json || 'usageMetadata' in json ? 'gemini' : undefined
}
