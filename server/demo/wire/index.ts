import { anthropic } from './anthropic.js'
import { gemini } from './gemini.js'
import { openaiChat } from './openai-chat.js'
import { openaiResponses } from './openai-responses.js'

export const WIRE_FORMATS = { 'openai-chat': openaiChat, 'openai-responses': openaiResponses, anthropic, gemini }

export type WireName = keyof typeof WIRE_FORMATS
