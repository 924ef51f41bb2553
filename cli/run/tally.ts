import type { Evidence, Usage } from '../../providers/core/schema/events.js'
import { count } from '../../server/http/page/words.js'

const OUTCOMES = ['completed', 'incomplete', 'failed', 'interrupted', 'cancelled']

interface CallLine {
  msg: 'call'
  verdict: string
  reason: string | null
  usage: Usage
  evidence: Evidence
}

type LogLine = CallLine | { msg: 'rejected'; code: string; route?: string }

/** Adds up a daemon's log, which unlike its list of calls has every call. */
export class Tally {
  readonly #outcomes = new Map<string, number>()
  readonly #rejections = new Set<string>()
  #input: number | null = null
  #output: number | null = null
  #isLowerBound = false

  add(text: string): void {
    const line = JSON.parse(text) as LogLine
    if (line.msg === 'call') this.#addCall(line)
    // Agents probe for routes and features that they can do without.
    else if (line.msg === 'rejected' && line.code !== 'not_found' && line.route) this.#rejections.add(line.code)
  }

  /** Such as "3 calls (2 completed, 1 interrupted), at least 1,200 tokens in and 80 out". */
  toString(): string {
    const total = [...this.#outcomes.values()].reduce((sum, calls) => sum + calls, 0)
    const summary = total > 0 ? `${this.#calls(total)}, ${this.#tokens()}` : 'no calls'
    if (this.#rejections.size === 0) return summary
    const advice = this.#rejections.has('unknown_upstream') ? ". Set that provider's key, or pass --model" : ''
    return `${summary}; requests were refused (${[...this.#rejections].join(', ')})${advice}`
  }

  #addCall({ verdict, reason, usage, evidence }: CallLine): void {
    this.#outcomes.set(verdict, (this.#outcomes.get(verdict) ?? 0) + 1)
    if (usage.input_tokens !== null) this.#input = (this.#input ?? 0) + usage.input_tokens
    if (usage.output_tokens !== null) this.#output = (this.#output ?? 0) + usage.output_tokens
    if (evidence.request_sent && reason !== 'http' && !evidence.accounting) this.#isLowerBound = true
  }

  #calls(total: number): string {
    const seen = OUTCOMES.filter((outcome) => this.#outcomes.has(outcome))
    const byOutcome = seen.map((outcome) => `${count(this.#outcomes.get(outcome) ?? 0)} ${outcome}`)
    return `${count(total)} ${total === 1 ? 'call' : 'calls'} (${byOutcome.join(', ')})`
  }

  #tokens(): string {
    if (this.#input === null && this.#output === null) return 'no tokens reported'
    const shown = (tokens: number | null): string => (tokens === null ? 'unknown' : count(tokens))
    return `${this.#isLowerBound ? 'at least ' : ''}${shown(this.#input)} tokens in and ${shown(this.#output)} out`
  }
}
