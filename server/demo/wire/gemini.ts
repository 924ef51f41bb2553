import { stringify, verbatim } from '../../../providers/core/building/verbatim.js'
import { INPUT_TOKENS, outputTokens, type Script, SIGNATURE, type WireFormat, type WireFrame } from '../script.js'

export const gemini: WireFormat = {
  frames,
  errorBody: (code, status, message) => ({ error: { code, message, status } }),
  errorFrame: (status, message) => frame(gemini.errorBody(503, status, message)),
}

function frame(json: object): string {
  return `data: ${stringify(json)}\r\n\r\n`
}

function frames(script: Script): WireFrame[] {
  const response = (part: object, output: number, finishReason?: string): string =>
    frame({
      candidates: [{ content: { parts: [part], role: 'model' }, finishReason, index: 0 }],
      usageMetadata: {
        promptTokenCount: INPUT_TOKENS,
        candidatesTokenCount: output,
        totalTokenCount: INPUT_TOKENS + output,
        promptTokensDetails: [{ modality: 'TEXT', tokenCount: INPUT_TOKENS }],
      },
      modelVersion: script.model,
      responseId: 'demo0123456789abcdefgh',
    })
  const parts = script.parts.flatMap((part): object[] => {
    if (part.type !== 'tool_call')
      return part.deltas.map((text) => ({ text, thought: part.type === 'reasoning' || undefined }))
    const functionCall = { id: part.id, name: part.name, args: verbatim(part.deltas.join('')) }
    return [{ functionCall, thoughtSignature: SIGNATURE }]
  })
  const finishReason = script.stop === 'length' ? 'MAX_TOKENS' : 'STOP'
  return [
    ...parts.map((part, at) => ({ text: response(part, at + 1), delta: true })),
    { text: response({ text: '' }, outputTokens(script), finishReason), stop: true, usage: true },
  ]
}
