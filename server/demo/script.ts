import type { Block, EncoderOptions, Finish, ReplyError } from '../../providers/core/encoding/encoder.js'
import { jsonPieces } from '../../providers/core/encoding/json-pieces.js'
import type { Piece } from '../../providers/core/encoding/reply.js'
import { DEMO_FORMATS, type WireName } from './formats.js'

// Nothing in a reply depends on the time or on chance, so that a cut at a given byte can be repeated.
const CREATED_AT = Date.UTC(2026, 0, 1)
export const INPUT_TOKENS = 12
const SIGNATURE = 'ZGVtbyBzaWduYXR1cmU='

/** An answer before it is put into any wire format. Each delta counts as one token. */
export interface Script {
  model: string
  parts: ScriptPart[]
  stop: 'finished' | 'length'
  /** The id of the reply, after the format's prefix. */
  id?: string
  /** `false` leaves out Chat's usage frame. */
  includeUsage?: boolean
  /** Takes the place of the last delta, and ends the stream. */
  error?: ReplyError | undefined
}

export type ScriptPart =
  { type: 'text' | 'reasoning'; deltas: string[] } | { type: 'tool_call'; id: string; name: string; deltas: string[] }

/** What an encoder wrote in one step, which is nearly always one frame. */
export interface WireFrame {
  bytes: Buffer
  /** It carries a delta. */
  delta?: boolean
  /** It says why the model stopped. */
  stop?: boolean
  /** It carries the final usage. */
  usage?: boolean
}

/** Plays a script through the encoder that the routes use. */
export function framesOf(wire: WireName, script: Script): WireFrame[] {
  const format = DEMO_FORMATS[wire]
  const encoder = format.encoder(optionsOf(script))
  const finish = finishOf(script)
  const frames: WireFrame[] = []
  const add = (piece: Piece, marks?: Omit<WireFrame, 'bytes'>): void => {
    if (piece.length > 0) frames.push({ bytes: Buffer.from(piece), ...marks })
  }
  add(encoder.opening({ ...finish.usage, output_tokens: 1 }))
  for (const part of script.parts) {
    const block = blockOf(wire, part)
    const isLast = part === script.parts.at(-1)
    add(encoder.begin(block.part))
    const before = frames.length
    for (const text of isLast && script.error ? part.deltas.slice(0, -1) : part.deltas) {
      add(encoder.append(text), { delta: true })
    }
    if (isLast && script.error) break
    // Gemini has no deltas for a call, and sends it whole as it closes.
    const marks = frames.length === before ? { delta: true } : undefined
    for (const piece of encoder.close(block)) add(piece, marks)
  }
  if (script.error) {
    add(encoder.error(script.error))
    return frames
  }
  const usageAt = format.usageFollowsStop ? 1 : 0
  for (const [at, piece] of [...encoder.finish(finish)].entries()) add(piece, { stop: at === 0, usage: at === usageAt })
  return frames
}

/** The reply to a request without streaming. */
export function bodyOf(wire: WireName, script: Script): Buffer {
  const blocks = script.parts.map((part) => blockOf(wire, part))
  const body = DEMO_FORMATS[wire].encoder(optionsOf(script)).body(blocks, finishOf(script))
  return Buffer.from([...jsonPieces(body)].join(''))
}

function optionsOf({ id = 'demo', model, includeUsage = true }: Script): EncoderOptions {
  return { id, model, createdAt: CREATED_AT, includeUsage }
}

function blockOf(wire: WireName, part: ScriptPart): Block {
  const text = part.deltas.join('')
  return {
    part:
      part.type === 'tool_call'
        ? { type: part.type, id: part.id, name: part.name, arguments: text }
        : { type: part.type, text },
    signature: part.type === DEMO_FORMATS[wire].signedBlocks ? SIGNATURE : undefined,
  }
}

function finishOf({ parts, stop }: Script): Finish {
  const callsTools = parts.some((part) => part.type === 'tool_call')
  return {
    stop: stop === 'length' ? stop : callsTools ? 'tool_calls' : 'stop',
    usage: {
      input_tokens: INPUT_TOKENS,
      output_tokens: parts.reduce((sum, part) => sum + part.deltas.length, 0),
      cache_read_tokens: null,
      cache_write_tokens: null,
      reasoning_tokens: null,
    },
    content: [],
  }
}
