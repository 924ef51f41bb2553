import type { ReplyError } from '../../providers/core/encoding/encoder.js'
import type { Playback } from './fake.js'
import type { Script, ScriptPart } from './script.js'

const SILENCE_MS = 45_000

/** What one of the demo's models does, in any wire format. */
export interface DemoModel {
  /** What it shows. */
  about: string
  parts: ScriptPart[]
  /** What it says in their place when the request ends with a tool's result. */
  afterResult?: ScriptPart[]
  stop?: Script['stop']
  silenceMs?: number
  /** The body stops at the last frame with this mark, and `keeps` says how many of that frame's bytes are sent. */
  cut?: { at: 'delta' | 'stop' | 'usage'; keeps?(length: number): number }
  /** It follows the `parts` in a stream. Without either, it is an HTTP error. */
  error?: ReplyError & { headers?: Record<string, string> }
  ending?: Playback['ending']
}

const words = (type: 'text' | 'reasoning', text: string): ScriptPart => ({ type, deltas: text.split(/(?= )/) })
const HELLO = words('text', 'Hello from lastword. This answer is whole.')
const CAPITAL = words('text', 'The capital of France is Paris.')
const WEATHER_CALL: ScriptPart[] = [
  words('reasoning', 'The user wants the weather, which a tool can tell.'),
  { type: 'tool_call', id: 'call_demo', name: 'get_weather', deltas: ['{"city"', ':"Par', 'is"}'] },
]

export const MODELS: Record<string, DemoModel> = {
  hello: { about: 'a paced answer', parts: [HELLO] },
  reasoning: {
    about: 'reasoning, then an answer',
    parts: [words('reasoning', 'This asks for a capital city.'), CAPITAL],
  },
  tool: {
    about: 'a call of get_weather, and an answer once it has its result',
    parts: WEATHER_CALL,
    afterResult: [words('text', 'It is sunny in Paris.')],
  },
  length: { about: 'an answer that runs out of tokens', parts: [words('text', 'The capital of')], stop: 'length' },
  cut: {
    about: 'a cut inside a frame',
    parts: [CAPITAL],
    cut: { at: 'delta', keeps: (length) => Math.floor(length * 0.75) },
  },
  'cut-frame': {
    about: 'a cut one byte before the end of the frame that says why the model stopped',
    parts: [CAPITAL],
    cut: { at: 'stop', keeps: (length) => length - 1 },
  },
  'cut-terminal': { about: 'a cut between frames, before the terminal', parts: [CAPITAL], cut: { at: 'stop' } },
  'cut-accounting': {
    about: 'a cut before the usage, which only Chat and Converse send after their terminal',
    parts: [CAPITAL],
    cut: { at: 'usage' },
  },
  'cut-tool': { about: 'a cut inside a tool call', parts: WEATHER_CALL, cut: { at: 'delta' } },
  reset: { about: 'a connection reset in mid-answer', parts: [CAPITAL], cut: { at: 'delta' }, ending: 'reset' },
  error: {
    about: 'an error inside the stream',
    parts: [CAPITAL],
    error: { status: 503, code: 'overloaded', message: 'The demo is overloaded.' },
  },
  'rate-limit': {
    about: 'a 429 with Retry-After',
    parts: [],
    error: { status: 429, code: 'rate_limit_exceeded', message: 'Slow down.', headers: { 'retry-after': '2' } },
  },
  silence: { about: `${SILENCE_MS / 1000} s of silence, then an answer`, parts: [HELLO], silenceMs: SILENCE_MS },
  hang: { about: 'silence, until the call is cancelled', parts: [], cut: { at: 'stop' }, ending: 'hang' },
}
