import type { Verdict } from '../providers/core/schema/events.js'

/** A verdict in plain words, on one line. */
export function verdictLine(verdict: Verdict): string {
  return `${verdict.type} / ${verdict.reason}: ${explanation(verdict)}`
}

function explanation(verdict: Verdict): string {
  switch (verdict.type) {
    case 'completed':
      return 'The provider said that it finished.'
    case 'incomplete':
      if (verdict.reason === 'malformed_tool_call') return 'A tool call is not whole. Do not run it.'
      return `The provider stopped short${verdict.provider_reason ? `, with ${JSON.stringify(verdict.provider_reason)}` : ''}.`
    case 'failed':
      return verdict.failure.detail
    case 'interrupted':
      return `${verdict.failure.detail.replace(/\.?$/, '.')} The outcome is unknown, and a retry may bill twice.`
  }
}
