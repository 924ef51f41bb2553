import { JsonSlice, jsonBytes, RawJson } from '../core/building/json-bytes.js'
import type { RequestCall, RequestInput, RequestMedia, RequestText } from '../core/building/prompt-request.js'
import { joinTexts, type Text } from '../core/building/text.js'
import { dataUrl } from '../core/data-url.js'
import { isCarrier } from '../core/encoding/carrier-format.js'
import type { JsonObject } from '../core/json.js'
import { mapDefined } from '../core/lists.js'
import { untranslated } from '../core/reading/left-out.js'
import { type EchoedPart, restoreTurn } from '../core/reading/restore-turn.js'
import { located, Transcript } from '../core/reading/transcript.js'
import { invalid } from '../core/rejection.js'
import { camelCase } from './reader-spelling.js'
import { type GeminiContent, GeminiPart, type GeminiRequest, RESPONSE_TEXT_KEYS } from './request-schema.js'

/** What Google ran itself. No other provider can read it, and the answer's text stands without it. */
const HOSTED_PARTS = ['executableCode', 'codeExecutionResult', 'toolCall', 'toolResponse']
const USER_ROLES = ['', 'user', 'function', 'tool']

type FunctionResponse = NonNullable<GeminiPart['functionResponse']>

/** The system instruction and the contents of a Gemini request. */
export class GeminiHistory {
  readonly transcript = new Transcript('contents')
  /** Google's SDKs store each chunk of an answer as a content of its own. */
  #answer: EchoedPart[] = []
  #answerAt = 0
  #callCount = 0
  /** The ids of the latest answer's calls that have no result yet. */
  readonly #open = new Set<string>()
  /** The ids of its calls by name, last first. A result need not have an id. */
  readonly #byName = new Map<string, string[]>()

  constructor({ systemInstruction: system, contents }: GeminiRequest) {
    const instructions = (system?.parts ?? []).map(({ text }, index): RequestText => {
      if (text === undefined || text === null) throw invalid(`systemInstruction.parts[${index}].text is required`)
      return { type: 'text', text }
    })
    if (instructions.length > 0) this.transcript.add({ role: 'system', content: instructions }, 'systemInstruction')
    for (const [at, content] of contents.entries()) {
      const role = content.role?.toLowerCase() ?? ''
      if (role === 'model') this.#addModel(content, at)
      else if (USER_ROLES.includes(role)) this.#addUser(content, at)
      else throw invalid(`contents[${at}].role must be one of: user, model`)
    }
    this.#closeAnswer()
  }

  #addModel({ parts }: GeminiContent, at: number): void {
    if (this.#answer.length === 0) this.#answerAt = at
    for (const [index, given] of (parts ?? []).entries()) {
      const part = this.#output(given, at, index)
      if (part) this.#answer.push({ part, carrier: given.thoughtSignature })
    }
  }

  #output(part: GeminiPart, at: number, index: number): EchoedPart['part'] | undefined {
    if (part.functionCall) {
      const { id, name, args } = part.functionCall
      const call: RequestCall = {
        type: 'tool_call',
        id: id || `gemini_call_${this.#callCount++}`,
        name,
        arguments: new RawJson(String(args ?? '{}')),
      }
      return located(call, `contents[${at}].parts[${index}]`)
    }
    if (part.thought) return { type: 'reasoning', text: part.text ?? '' }
    const isHosted = !part.text && Object.keys(part).some((key) => HOSTED_PARTS.includes(camelCase(key)))
    return isHosted ? undefined : this.#input(part, at, index)
  }

  #closeAnswer(): void {
    if (this.#answer.length === 0) return
    const content = restoreTurn(joinChunks(this.#answer))
    this.#answer = []
    if (this.#byName.size > 0) {
      this.#open.clear()
      this.#byName.clear()
    }
    for (const part of content.toReversed()) {
      if (part.type !== 'tool_call') continue
      const { id, name } = part
      this.#open.add(id)
      if (!this.#byName.has(name)) this.#byName.set(name, [])
      this.#byName.get(name)?.push(id)
    }
    this.transcript.add({ role: 'assistant', content }, this.#answerAt)
  }

  /** The results in a content become messages of their own, before the rest of it. */
  #addUser({ parts }: GeminiContent, at: number): void {
    if (!parts) throw invalid(`contents[${at}].parts is required`)
    this.#closeAnswer()
    const content = mapDefined(parts, (part, index) => {
      if (!part.functionResponse) return this.#input(part, at, index)
      this.#addResult(part.functionResponse, `contents[${at}].parts[${index}].functionResponse`)
      return undefined
    })
    if (content.length > 0 || parts.length === 0) this.transcript.add({ role: 'user', content }, at)
  }

  #addResult(result: FunctionResponse, field: string): void {
    const id = result.id && this.#open.has(result.id) ? result.id : this.#firstOpen(result.name ?? '')
    if (!id) throw invalid(`${field} answers no functionCall of the model's content before it`)
    this.#open.delete(id)
    const { text, isError } = readResponse(result.response ?? {})
    const media = (result.parts ?? []).map((part, index) => {
      const found = this.#media(part, `${field}.parts[${index}]`)
      if (!found) throw invalid(`${field}.parts[${index}] needs inlineData or fileData`)
      return found
    })
    const content: RequestInput[] = [{ type: 'text', text }, ...media]
    this.transcript.add({ role: 'tool', tool_call_id: id, content, is_error: isError }, field)
  }

  #firstOpen(name: string): string | undefined {
    const ids = this.#byName.get(name) ?? []
    let id = ids.pop()
    while (id && !this.#open.has(id)) id = ids.pop()
    return id
  }

  #input(part: GeminiPart, at: number, index: number): RequestInput {
    if (part.text) return { type: 'text', text: part.text }
    const field = `contents[${at}].parts[${index}]`
    const media = this.#media(part, field)
    if (media) return media
    const [unknown] = untranslated(part, GeminiPart)
    if (unknown) throw invalid(`${field}.${unknown.slice(0, 100)} is a kind of content that cannot be translated`)
    if (part.functionCall || part.functionResponse) {
      throw invalid(`${field} has the wrong role: a functionCall is the model's, and a functionResponse the user's`)
    }
    return { type: 'text', text: '' }
  }

  #media({ inlineData: inline, fileData: file }: GeminiPart, field: string): RequestMedia | undefined {
    const url = inline ? joinTexts([dataUrl(inline.mimeType, ''), standardBase64(inline.data)]) : file?.fileUri
    if (!url) return undefined
    const { mimeType: mime, displayName: name } = inline ?? file ?? {}
    return located({ type: mime?.startsWith('image/') ? 'image' : 'file', url, mime, name }, field)
  }
}

/** Google's Python SDK writes bytes in URL-safe base64, which other providers refuse. */
function standardBase64(data: Text): Text {
  const pieces = typeof data === 'string' ? [data] : data.pieces()
  const isUrlSafe = pieces.some((piece) => piece.includes('-') || piece.includes('_'))
  return isUrlSafe ? Buffer.from(String(data), 'base64url').toString('base64') : data
}

/** A response is an object. Where that only wraps one text, other protocols get the text. */
function readResponse(response: JsonObject): { text: Text; isError: boolean } {
  // The AI SDK repeats the function's name in its response.
  const keys = Object.keys(response).filter((key) => key !== 'name' || !('content' in response))
  const value = keys.length === 1 && RESPONSE_TEXT_KEYS.includes(keys[0] as string) && response[keys[0] as string]
  const isText = typeof value === 'string' || value instanceof JsonSlice
  return { text: isText ? value : jsonBytes(response).toString(), isError: keys[0] === 'error' && Boolean(value) }
}

/** Joins the neighbouring texts that were chunks of one. A carrier of ours ends its text. */
function joinChunks(parts: EchoedPart[]): EchoedPart[] {
  if (parts.length === 1) return parts
  const joined: EchoedPart[] = []
  let texts: Text[] = []
  for (const [at, { part, carrier }] of parts.entries()) {
    if (part.type !== 'text' && part.type !== 'reasoning') {
      joined.push({ part, carrier })
      continue
    }
    texts.push(part.text)
    if (parts[at + 1]?.part.type === part.type && !isCarrier(carrier)) continue
    joined.push({ part: { type: part.type, text: joinTexts(texts) }, carrier })
    texts = []
  }
  return joined
}
