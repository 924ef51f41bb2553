import { anthropic } from './anthropic/index.js'
import { bedrockConverse } from './bedrock-converse/index.js'
import type { Protocol } from './core/protocol.js'
import type { ProtocolName } from './core/schema/events.js'
import { gemini } from './gemini/index.js'
import { openaiChat } from './openai-chat/index.js'
import { codex, openaiResponses } from './openai-responses/index.js'

export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  'openai-chat': openaiChat,
  'openai-responses': openaiResponses,
  codex,
  anthropic,
  gemini,
  'bedrock-converse': bedrockConverse,
}
