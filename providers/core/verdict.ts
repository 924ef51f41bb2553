import type { Stop } from './decoding/stream-facts.js'
import { failureOf } from './failure.js'
import type { Ending, Findings } from './findings.js'
import { isObjectText } from './json.js'
import type { Evidence, InterruptedReason, Layer, ShortReason, Verdict } from './schema/events.js'
import type { Answer } from './schema/messages.js'

const INTERRUPTIONS: Record<Ending['how'], InterruptedReason> = {
  ended: 'eof',
  shutdown: 'shutdown',
  cancelled: 'cancelled',
  broken: 'transport',
  unseen: 'transport',
  enough: 'transport',
}

/** The one place where a verdict is drawn. `completed` is reached only after every other outcome is ruled out. */
export function decide(findings: Findings, answer: Answer): Verdict {
  const { fault, ending, usage, provider } = findings
  const { id, upstream, model, failovers } = findings.call
  const stop = terminalStop(findings)
  const provider_reason = stopWord(findings)
  const evidence = evidenceOf(findings, stop !== null || fault?.reason === 'provider')
  const rest = { upstream, model, failovers, provider_reason, usage, provider, evidence }

  if (fault || (!findings.sent && ending.how === 'broken')) {
    const reason = fault?.reason ?? 'unreachable'
    return { type: 'failed', id, reason, partial: answer, failure: failureOf(findings), ...rest }
  }
  if (!stop) {
    const reason = INTERRUPTIONS[ending.how]
    return { type: 'interrupted', id, reason, partial: answer, failure: failureOf(findings), ...rest }
  }
  const short = shortReason(stop, findings)
  if (short) return { type: 'incomplete', id, reason: short, partial: answer, ...rest }

  const calls = answer.content.filter((part) => part.type === 'tool_call')
  if (!calls.every((call) => isObjectText(call.arguments))) {
    return { type: 'incomplete', id, reason: 'malformed_tool_call', partial: answer, ...rest }
  }
  return { type: 'completed', id, reason: calls.length > 0 ? 'tool_calls' : 'stop', message: answer, ...rest }
}

/** The provider's stop, if it counts as terminal evidence given how reading ended. */
export function terminalStop({ facts, ending, fault, bareError, position }: Findings): Stop | null {
  const isSound = position.pending_bytes === 0 && !fault && !bareError
  switch (facts.finality) {
    case 'final':
    case 'awaiting-usage':
      return facts.stop
    case 'provisional':
      return isSound && (ending.how === 'ended' || ending.how === 'enough') ? facts.stop : null
    case 'needs-clean-end':
      return isSound && ending.how === 'ended' && ending.framed ? facts.stop : null
    case 'announced':
    case null:
      return null
  }
}

/** Why the answer is not whole: the stop says so, or it is a normal finish that the stream contradicts. */
export function shortReason(stop: Stop, { facts, isAtLimit, hasCall }: Findings): ShortReason | undefined {
  // llama.cpp, Ollama and vLLM call the token limit a finish.
  if (stop.meaning === 'finished' && isAtLimit) return 'length'
  if (facts.has('refusal')) return 'refusal'
  if (stop.meaning !== 'finished') return stop.meaning
  if (facts.nativeStop) return facts.nativeStop.meaning
  if (stop.announcesCall && !hasCall) return 'malformed_tool_call'
  if (facts.has('cut-message')) return 'other'
  if (facts.has('turn-goes-on') && !hasCall) return 'pause'
  return facts.has('cut-call') ? 'malformed_tool_call' : undefined
}

function stopWord({ facts: { stop, nativeStop } }: Findings): string | null {
  return stop?.meaning === 'finished' && nativeStop ? nativeStop.word : (stop?.word ?? null)
}

function evidenceOf(findings: Findings, terminal: boolean): Evidence {
  const { ending, position, facts } = findings
  const body = ending.how === 'ended' || ending.how === 'broken' ? ending.how : 'open'
  return {
    request_sent: findings.sent,
    frame_complete: position.pending_bytes === 0,
    terminal,
    // A relay that stamps every frame as the last one has not shown which usage is final.
    accounting: facts.usage.isFinal && (!facts.mayBeStamped || terminalStop(findings) !== null),
    body: findings.status === null ? null : body,
    layer: layerOf(findings, terminal),
    bytes: position.bytes,
    frames: position.frames,
    pending_bytes: position.pending_bytes,
    last_event: position.last_event,
  }
}

function layerOf({ ending, fault, position }: Findings, terminal: boolean): Layer | null {
  if (ending.how === 'broken') return 'transport'
  if (fault) return fault.facts.layer ?? null
  if (ending.how !== 'ended') return null
  if (position.pending_bytes > 0) return 'sse'
  return terminal ? null : 'application'
}
