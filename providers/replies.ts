import { messagesFormat } from './anthropic/encoder.js'
import type { WireFormat } from './core/encoding/encoder.js'
import type { Reply, ReplyContext } from './core/encoding/reply.js'
import { RouteReply } from './core/encoding/route-reply.js'
import { geminiFormat } from './gemini/encoder.js'
import { chatFormat } from './openai-chat/encoder.js'
import { responsesFormat } from './openai-responses/encoder.js'

export const WIRE_FORMATS = {
  'openai-chat': chatFormat,
  'openai-responses': responsesFormat,
  anthropic: messagesFormat,
  gemini: geminiFormat,
} satisfies Record<string, WireFormat>

export type WireFormatName = keyof typeof WIRE_FORMATS

export function createReply(api: WireFormatName, context: ReplyContext): Reply {
  return new RouteReply(WIRE_FORMATS[api], context)
}

/** A request that lastword refuses, in the API's own error shape. */
export function rejectionBody(api: WireFormatName, status: number, code: string, message: string): object {
  return WIRE_FORMATS[api].errorBody({ status, code, message })
}
