import type { RequestTool } from '../core/building/prompt-request.js'
import { untranslated } from '../core/reading/left-out.js'
import { invalid } from '../core/rejection.js'
import { MessagesTool } from './request-schema.js'

/** The tools of a Messages request, as its history leaves them. */
export class MessagesTools {
  readonly #declared = new Map<string, { tool: RequestTool; isDeferred: boolean }>()
  /** Whether a tool is offered, if the history says. The last word counts. */
  readonly #offered = new Map<string, boolean>()
  /** Anthropic's own tool search is left out, and nothing else would load the tools that it stands for. */
  #loadsAll = false

  constructor(
    tools: MessagesTool[],
    private readonly leftOut: string[],
  ) {
    for (const [at, tool] of tools.entries()) this.declare(tool, `tools[${at}]`)
  }

  declare(given: MessagesTool, field: string): void {
    const { type, name, description, input_schema: parameters, strict, cache_control } = given
    if (type && type !== 'custom') {
      this.leftOut.push(type)
      this.#loadsAll ||= type.startsWith('tool_search_tool')
      return
    }
    if (!name || !parameters) throw invalid(`${field}.${name ? 'input_schema' : 'name'} is required`)
    for (const setting of untranslated(given, MessagesTool, 'tools.')) this.leftOut.push(setting)
    const tool = { name, description, parameters, strict, cache_control }
    this.#declared.set(name, { tool, isDeferred: given.defer_loading === true })
  }

  setOffered(name: string, isOffered: boolean): void {
    this.#offered.set(name, isOffered)
  }

  /** A tool that has been called is loaded, but a call brings back none that was removed. */
  called(name: string): void {
    if (!this.#offered.has(name)) this.#offered.set(name, true)
  }

  offer(): RequestTool[] {
    return [...this.#declared.values()]
      .filter(({ tool, isDeferred }) => this.#offered.get(tool.name) ?? (!isDeferred || this.#loadsAll))
      .map(({ tool }) => tool)
  }
}
