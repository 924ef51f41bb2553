import { anthropic } from './anthropic/index.js'
import { gemini } from './gemini/index.js'
import { openaiChat } from './openai-chat/index.js'
import { codex, openaiResponses } from './openai-responses/index.js'
import type { Protocol } from './protocol.js'
import type { ProtocolName } from './schema/events.js'

export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  'openai-chat': openaiChat,
  'openai-responses': openaiResponses,
  codex,
  anthropic,
  gemini,
}
