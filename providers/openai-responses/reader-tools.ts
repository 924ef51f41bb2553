import { isPlainObject } from '../core/building/json-bytes.js'
import type { PromptRequest, RequestTool } from '../core/building/prompt-request.js'
import { NO_PARAMETERS } from '../core/building/prompt-request.js'
import { joinTexts, type Text } from '../core/building/text.js'
import type { ToolAlias } from '../core/encoding/reply.js'
import { dig, type JsonObject } from '../core/json.js'
import { mapDefined } from '../core/lists.js'
import { hashedName, PORTABLE_NAME } from '../core/reading/tool-names.js'
import { CUSTOM_PARAMETERS } from './custom-tools.js'
import { CLIENT_TOOL_TYPES, type ClientTool, type ResponsesRequest, type ResponsesTool } from './request-schema.js'

/** A call that names no namespace means this one. */
const DEFAULT_NAMESPACE = 'functions'

type SingleTool = ClientTool & { type: 'function' | 'custom' }
type Choice = NonNullable<ResponsesRequest['tool_choice']>

interface Declared {
  tool: RequestTool
  alias: ToolAlias
  isDeferred: boolean
}

/** Turns the tools of a Responses request into functions, since other protocols have no other kind. */
export class Toolbox {
  /** By the name that the upstream sees. */
  readonly #declared = new Map<string, Declared>()
  /** The upstream's name for each namespace and name. */
  readonly #names = new Map<string, string>()
  readonly #taken = new Set<string>()
  readonly #called = new Set<string>()
  #hasSearch = false

  constructor(
    { tools, input }: ResponsesRequest,
    private readonly leftOut: string[],
  ) {
    this.#declareAll(tools ?? [], false)
    for (const item of Array.isArray(input) ? input : []) {
      if (item.type === 'additional_tools') this.#declareAll(item.tools, false)
      if (item.type === 'tool_search_output') this.#declareAll(item.tools, true)
    }
  }

  /** The upstream's name for a tool that the history calls, which may no longer be declared. */
  called(name: string, namespace?: string | null): string {
    const upstreamName = this.#nameFor(name, namespace)
    this.#called.add(upstreamName)
    return upstreamName
  }

  /** The upstream's names for the tools in a search's result. */
  namesIn(tools: ResponsesTool[]): string[] {
    return tools.filter(isClientTool).flatMap((tool) => {
      if (tool.type === 'namespace') return tool.tools.map(({ name }) => this.#nameFor(name, tool.name))
      return tool.type === 'tool_search' ? [] : this.#nameFor(tool.name)
    })
  }

  /** The tools that the model is shown. A deferred one waits for the client's search, if the client has one. */
  offer(choice: Choice | null | undefined): Pick<PromptRequest, 'tools' | 'tool_choice'> {
    const chosen = !choice || typeof choice === 'string' ? [] : (choice.tools ?? [choice])
    const names = new Set(chosen.map(({ type, name, namespace }) => this.called(name ?? type, namespace)))
    const tools = [...this.#declared.values()]
      .filter(({ tool, isDeferred }) => !isDeferred || !this.#hasSearch || this.#called.has(tool.name))
      .map(({ tool }) => tool)
    if (!choice || typeof choice === 'string') return { tools, tool_choice: choice }
    if (!choice.tools) return { tools, tool_choice: { name: [...names][0] as string } }
    return { tools: tools.filter(({ name }) => names.has(name)), tool_choice: choice.mode }
  }

  /** What the tools that are not plain functions were, by the upstream's name. */
  aliases(): Map<string, ToolAlias> {
    const changed = [...this.#declared].filter(
      ([name, { alias }]) => alias.type !== 'function' || alias.namespace || alias.name !== name,
    )
    return new Map(changed.map(([name, { alias }]) => [name, alias]))
  }

  #declareAll(tools: ResponsesTool[], areLoaded: boolean): void {
    for (const tool of tools) {
      if (!isClientTool(tool) || (tool.type === 'tool_search' && tool.execution !== 'client')) {
        this.leftOut.push(tool.type)
      } else if (tool.type === 'tool_search') {
        this.#hasSearch = true
        const { description, parameters } = tool
        this.#declare({ type: 'function', name: tool.type, description, parameters }, { type: tool.type }, false)
      } else if (tool.type === 'namespace') {
        for (const [at, member] of tool.tools.entries()) {
          // Once is enough for the model, and a copy on each tool would be paid for on every turn.
          const about = at === 0 && tool.description ? `About the ${tool.name} tools: ${tool.description}` : undefined
          const description = paragraphs(member.description, about)
          this.#declare({ ...member, description }, { type: member.type, namespace: tool.name }, areLoaded)
        }
      } else {
        this.#declare(tool, { type: tool.type }, areLoaded)
      }
    }
  }

  #declare(given: SingleTool, alias: Omit<ToolAlias, 'name'>, isLoaded: boolean): void {
    const name = this.#nameFor(given.name, alias.namespace)
    const isDeferred = given.defer_loading === true && !isLoaded
    this.#declared.set(name, { tool: asFunction(given, name), alias: { ...alias, name: given.name }, isDeferred })
  }

  /** A name depends only on the tools before it, so it stays the same as the conversation grows. */
  #nameFor(name: string, given?: string | null): string {
    const namespace = given === DEFAULT_NAMESPACE ? undefined : given
    const key = JSON.stringify([namespace || '', name])
    const known = this.#names.get(key)
    if (known) return known
    let unique = namespace ? `${namespace}__${name}` : name
    if (!PORTABLE_NAME.test(unique) || this.#taken.has(unique)) unique = hashedName(name, key)
    this.#names.set(key, unique)
    this.#taken.add(unique)
    return unique
  }
}

function isClientTool(tool: ResponsesTool): tool is ClientTool {
  return CLIENT_TOOL_TYPES.includes(tool.type)
}

function asFunction(tool: SingleTool, name: string): RequestTool {
  if (tool.type === 'function') {
    const { description, parameters, strict } = tool
    return { name, description, parameters: parameters ? inTheClear(parameters) : NO_PARAMETERS, strict }
  }
  const { syntax, definition } = tool.format ?? {}
  const grammar = definition && `The input must match this ${syntax} grammar:\n${definition}`
  return { name, description: paragraphs(tool.description, grammar), parameters: CUSTOM_PARAMETERS }
}

/** OpenAI would refuse a parameter that Codex marks `encrypted`, or fill it with what no translation can hand on. */
function inTheClear(schema: JsonObject): JsonObject {
  const properties = isPlainObject(schema.properties) ? schema.properties : {}
  const marked = Object.entries(properties).filter(([, form]) => dig(form, 'encrypted') === true)
  if (marked.length === 0) return schema
  const clear = Object.fromEntries(
    marked.map(([name, form]) => [name, { ...(form as JsonObject), encrypted: undefined }]),
  )
  return { ...schema, properties: { ...properties, ...clear } }
}

function paragraphs(...texts: (Text | null | undefined)[]): Text | undefined {
  return (
    joinTexts(
      mapDefined(texts, (text) => text || undefined),
      '\n\n',
    ) || undefined
  )
}
