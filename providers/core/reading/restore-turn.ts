import type { RequestCall, RequestPart } from '../building/prompt-request.js'
import type { Text } from '../building/text.js'
import { fromCarrier, isCarrier } from '../encoding/carrier-format.js'
import type { Part } from '../schema/messages.js'
import { portableName } from './tool-names.js'

/** A part of an earlier answer as a client sent it back, and the signature that it had. */
export interface EchoedPart {
  part: RequestPart
  carrier?: string | null | undefined
}

type Speech = RequestPart & { text: Text }

/**
 * The parts of one whole assistant turn, with the replay data from lastword's carriers. A provider's own signature is
 * ignored. Throws a `Rejection` if a carrier was changed.
 */
export function restoreTurn(echoed: EchoedPart[]): RequestPart[] {
  const sent = echoed.map(({ part }) => part)
  if (!echoed.some(({ carrier }) => isCarrier(carrier))) return sent
  const packed: Part[] = []
  for (const carrier of new Set(echoed.map(({ carrier }) => carrier).filter(isCarrier))) {
    const { replaces, parts } = fromCarrier(carrier)
    packed.length = Math.max(0, packed.length - replaces)
    for (const part of parts) packed.push(part)
  }
  return restore(packed, sent)
}

/**
 * Puts what the client sent into the packed order, since a signature is valid only in its place. Reasoning comes from
 * the packed parts alone. Where the client has edited the rest of the answer, its version counts.
 */
export function restore(packed: Part[], sent: RequestPart[]): RequestPart[] {
  const speech = matchSpeech(packed, sent)
  const calls = matchCalls(packed, sent)
  const restored = packed.flatMap((part): RequestPart[] => {
    // The sent part may add a cache mark.
    if (isSpeech(part)) return speech.matched ? [{ ...speech.matched.get(part), ...part }] : speech.rest.splice(0)
    if (part.type !== 'tool_call') return [part]
    const call = calls.matched.get(part)
    return [...speech.rest.splice(0), ...(call ? [{ ...call, replay: part.replay ?? call.replay }] : [])]
  })
  const packedUrls = new Set(packed.flatMap((part) => ('url' in part ? part.url : [])))
  const others = sent.filter((part) => ('url' in part ? !packedUrls.has(String(part.url)) : part.type === 'opaque'))
  return [...restored, ...others, ...speech.rest, ...calls.rest]
}

function isSpeech<P extends RequestPart>(part: P): part is P & Speech {
  return part.type === 'text' || part.type === 'refusal'
}

/**
 * Pairs each packed text with the sent one that ends where it does, since clients join and split texts. `matched` is
 * absent if the text was edited. Text after an answer's last carrier was never packed, and is in `rest`.
 */
function matchSpeech(packed: Part[], sent: RequestPart[]): { matched?: Map<Part, Speech | undefined>; rest: Speech[] } {
  const sentSpeech = sent.filter(isSpeech).filter((part) => part.text !== '')
  const countByEnd = new Map([[0, 0]])
  let sentText = ''
  for (const [at, { text }] of sentSpeech.entries()) {
    sentText += String(text)
    countByEnd.set(sentText.length, at + 1)
  }
  const matched = new Map<Part, Speech | undefined>()
  let packedText = ''
  for (const part of packed.filter(isSpeech)) {
    packedText += part.text
    if (part.text) matched.set(part, sentSpeech[(countByEnd.get(packedText.length) ?? 0) - 1])
  }
  const count = countByEnd.get(packedText.length)
  if (count === undefined || !sentText.startsWith(packedText)) return { rest: sentSpeech }
  return { matched, rest: sentSpeech.slice(count) }
}

/** Pairs calls by id. Some of Gemini's clients drop the ids, so the others pair up in order if their names agree. */
function matchCalls(packed: Part[], sent: RequestPart[]): { matched: Map<Part, RequestCall>; rest: RequestCall[] } {
  const packedCalls = packed.filter((part) => part.type === 'tool_call')
  const sentCalls = sent.filter((part) => part.type === 'tool_call')
  const byId = new Map(packedCalls.map((call) => [call.id, call]))
  const sentIds = new Set(sentCalls.map((call) => call.id))
  const unclaimed = packedCalls.filter((call) => !sentIds.has(call.id)).reverse()
  const matched = new Map<Part, RequestCall>()
  const rest: RequestCall[] = []
  for (const call of sentCalls) {
    const next = unclaimed.at(-1)
    const original = byId.get(call.id) ?? (next && hasSameName(next, call) ? unclaimed.pop() : undefined)
    if (original && !matched.has(original)) matched.set(original, call)
    else rest.push(call)
  }
  return { matched, rest }
}

/** A packed call has the upstream's name for its tool, and a sent one the client's. */
function hasSameName(packed: { name: string }, sent: RequestCall): boolean {
  return portableName(packed.name) === portableName(sent.name)
}
