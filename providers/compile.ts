import { messagesReader } from './anthropic/reader.js'
import type { JsonObject } from './core/json.js'
import { readsAs } from './core/key-spelling.js'
import type { ApiName, Compiled, Incoming, Passing, RequestReader, Summary, Translated } from './core/reading/api.js'
import { type Changes, JsonBody } from './core/reading/json-body.js'
import { headerNames } from './core/reading/left-out.js'
import { invalid, Rejection } from './core/rejection.js'
import type { ModelFacts, Target } from './core/target.js'
import { geminiReader } from './gemini/reader.js'
import { nativeReader } from './native/reader.js'
import { chatReader } from './openai-chat/reader.js'
import { responsesReader } from './openai-responses/reader.js'
import { bodyChanges, mayCountTokens } from './platforms.js'
import { PROTOCOLS } from './protocols.js'
import { buildRequest } from './request-body.js'

const READERS: Record<ApiName, RequestReader> = {
  native: nativeReader,
  'openai-chat': chatReader,
  'openai-responses': responsesReader,
  anthropic: messagesReader,
  gemini: geminiReader,
}

/** The name goes into logs, headers and URLs. */
const MODEL_NAME = /^\P{C}{1,577}$/u

/** OpenRouter's and Anthropic's own ways to fall back to other models. */
const MODEL_LIST_FIELDS = ['models', 'fallbacks']

export interface Destination {
  target: Target
  model: string
}

export interface Forwarded {
  endpoint: string
  body: Buffer
  headers: Record<string, string>
}

/** Those of a caller's headers that go with a request that is passed through. */
export function forwardedHeaders(
  api: ApiName,
  all: Record<string, string | string[] | undefined>,
): Record<string, string> {
  const forwarded: Record<string, string> = {}
  for (const name of READERS[api].passing?.headers ?? []) {
    if (all[name]) forwarded[name] = String(all[name])
  }
  return forwarded
}

/** A caller's request, and what it becomes for each upstream. It is pure, bytes to bytes, and throws `Rejection`s. */
export class CallerRequest {
  readonly summary: Summary
  readonly #reader: RequestReader
  readonly #headers: Record<string, string>
  readonly #body: JsonBody
  /** Both are made on first use, and kept for the next target. */
  #resolved: JsonBody | undefined
  #translated: Translated | undefined

  constructor({ api, body, headers, path, maxValues }: Incoming) {
    this.#reader = READERS[api]
    this.#headers = headers
    this.#body = JsonBody.ofRequest(body, this.#reader.places, maxValues)
    refuseAmbiguous(this.#body, 'model')
    this.summary = {
      model: checkModel(path ? path.model : this.#body.get('model')),
      stream: path ? path.stream : checkStream(this.#body.get('stream') ?? this.#reader.streamsByDefault ?? false),
      references: this.#reader.references?.find(this.#body) ?? [],
      values: this.#body.values,
      modelListField: modelListField(this.#body),
    }
  }

  /** `facts` is undefined until the look-up is known. `items` has the JSON text of the references that are kept. */
  compile(to: Destination, facts: ModelFacts | undefined, items: Record<string, string>): Compiled {
    const body = this.#withItems(items)
    const { passing } = this.#reader
    if (passing?.protocol === to.target.protocol) return this.#passThrough(body, passing, to)
    this.#translated ??= this.#reader.read(body)
    const { request, leftOut, reply, extraFor } = this.#translated
    if (extraFor) request.extra = extraFor(to.target)
    const { body: bytes, headers, outputLimit, wantsFacts, leftOut: lost } = buildRequest(request, to, facts)
    const names = headerNames(leftOut.concat(lost))
    return { body: bytes, headers, passedThrough: false, outputLimit, wantsFacts, leftOut: names, reply }
  }

  /** For the calls that generate nothing. These are never translated, and a count is never estimated. */
  forward(kind: 'count' | 'embeddings', { target, model }: Destination): Forwarded {
    const protocol = PROTOCOLS[target.protocol]
    const upstream = `The upstream "${target.name}" (${target.protocol})`
    if (kind === 'embeddings') {
      const endpoint = protocol.embeddingsPath
      if (!endpoint) throw new Rejection('not_found', `${upstream} has no endpoint for OpenAI's embeddings`)
      return { endpoint, body: this.#body.with({ model: JSON.stringify(model) }), headers: {} }
    }
    const { passing } = this.#reader
    const counts = passing?.protocol === target.protocol && mayCountTokens(target)
    if (!counts || !passing.countChanges || !protocol.countPath) {
      throw new Rejection(
        'not_found',
        `${upstream} cannot count the tokens of this request, and lastword never estimates`,
      )
    }
    const body = this.#body.with(passing.countChanges(this.#body, model))
    return { endpoint: protocol.countPath(model), body, headers: this.#headers }
  }

  #withItems(items: Record<string, string>): JsonBody {
    const { references, places } = this.#reader
    if (!references || this.summary.references.length === 0) return this.#body
    this.#resolved ??= new JsonBody(references.resolve(this.#body, items), places)
    return this.#resolved
  }

  #passThrough(body: JsonBody, passing: Passing, { target, model }: Destination): Compiled {
    const limits: JsonObject = {}
    for (const key of passing.limitKeys) {
      refuseAmbiguous(body, key)
      limits[key] = body.get(key)
    }
    return {
      body: body.with({ ...passing.changes(body, model), ...platformChanges(target) }),
      headers: this.#headers,
      passedThrough: true,
      outputLimit: PROTOCOLS[target.protocol].outputLimit(limits),
      wantsFacts: false,
      leftOut: [],
      reply: {},
    }
  }
}

/**
 * Servers differ in which of two keys they take, and in whether they ignore case. A model that lastword did not read
 * would evade a caller's `models`, and a limit that it did not read would let a cut answer pass for a whole one.
 */
function refuseAmbiguous({ members }: JsonBody, name: string): void {
  const lowerCase = name.toLowerCase()
  const [first, second] = members.filter(({ key }) => readsAs(key, lowerCase))
  if (second) throw invalid(`${name} is given more than once`)
  if (first && first.key !== name) throw invalid(`${first.key} must be spelt ${name}`)
}

function modelListField(body: JsonBody): string | undefined {
  const extra = body.source('extra')
  const members = extra ? [...body.members, ...new JsonBody(extra).members] : body.members
  return members.find(({ key }) => MODEL_LIST_FIELDS.includes(key))?.key
}

function checkModel(model: unknown): string {
  if (typeof model === 'string' && MODEL_NAME.test(model)) return model
  if (model === undefined || model === null) throw invalid('model is required')
  throw invalid('model must be a name such as demo/hello, of at most 577 characters and with no control character')
}

function checkStream(stream: unknown): boolean {
  if (typeof stream !== 'boolean') throw invalid('stream must be true or false')
  return stream
}

function platformChanges(target: Target): Changes | undefined {
  const changes = bodyChanges(target)
  if (!changes) return undefined
  const set = Object.entries(changes.set).map(([key, value]) => [key, JSON.stringify(value)])
  return Object.fromEntries([...changes.omit.map((key) => [key, undefined]), ...set])
}
