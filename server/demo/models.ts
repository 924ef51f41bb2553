import { jsonReply, type Playback } from './fake.js'
import type { Script, ScriptPart, WireFormat, WireFrame } from './script.js'

const PACE_MS = 25
const SILENCE_MS = 45_000

export interface Scene {
  wire: WireFormat
  model: string
  /** The request ends with a tool result. */
  hasResult: boolean
}

interface Model {
  /** What it shows. */
  about: string
  play(scene: Scene): Playback
}

const words = (type: 'text' | 'reasoning', text: string): ScriptPart => ({ type, deltas: text.split(/(?= )/) })
const HELLO = words('text', 'Hello from lastword. This answer is whole.')
const CAPITAL = words('text', 'The capital of France is Paris.')
const THOUGHT = words('reasoning', 'The user wants the weather, which a tool can tell.')
const CALL: ScriptPart = {
  type: 'tool_call',
  id: 'call_demo',
  name: 'get_weather',
  deltas: ['{"city"', ':"Par', 'is"}'],
}

function framesOf({ wire, model }: Scene, parts: ScriptPart[], stop: Script['stop'] = 'finished'): WireFrame[] {
  return wire.frames({ model, parts, stop })
}

function paced(frames: WireFrame[], ending?: Playback['ending']): Playback {
  return { chunks: frames.map(({ text, delta }) => ({ bytes: text, waitMs: delta ? PACE_MS : 0 })), ending }
}

/** The frames before the last one with `mark`, then what `keep` leaves of that one. */
function cutAt(frames: WireFrame[], mark: 'delta' | 'stop' | 'usage', keep = (_: string): string => ''): WireFrame[] {
  const at = frames.findLastIndex((frame) => frame[mark])
  return [...frames.slice(0, at), { text: keep(frames[at]?.text ?? '') }]
}

const half = (text: string): string => text.slice(0, Math.floor(text.length * 0.75))

export const MODELS: Record<string, Model> = {
  hello: { about: 'a paced answer', play: (scene) => paced(framesOf(scene, [HELLO])) },
  reasoning: {
    about: 'reasoning, then an answer',
    play: (scene) => paced(framesOf(scene, [words('reasoning', 'This asks for a capital city.'), CAPITAL])),
  },
  tool: {
    about: 'a call of get_weather, and an answer once it has its result',
    play: (scene) =>
      paced(framesOf(scene, scene.hasResult ? [words('text', 'It is sunny in Paris.')] : [THOUGHT, CALL])),
  },
  length: {
    about: 'an answer that runs out of tokens',
    play: (scene) => paced(framesOf(scene, [words('text', 'The capital of')], 'length')),
  },
  cut: { about: 'a cut inside a data line', play: (scene) => paced(cutAt(framesOf(scene, [CAPITAL]), 'delta', half)) },
  'cut-frame': {
    about: 'a cut after the JSON of the stop, before its blank line',
    play: (scene) => paced(cutAt(framesOf(scene, [CAPITAL]), 'stop', (text) => text.replace(/\r?\n$/, ''))),
  },
  'cut-terminal': {
    about: 'a cut between frames, before the terminal',
    play: (scene) => paced(cutAt(framesOf(scene, [CAPITAL]), 'stop')),
  },
  'cut-accounting': {
    about: 'a cut before the usage, which only Chat sends after its terminal',
    play: (scene) => paced(cutAt(framesOf(scene, [CAPITAL]), 'usage')),
  },
  'cut-tool': {
    about: 'a cut inside a tool call',
    play: (scene) => paced(cutAt(framesOf(scene, [THOUGHT, CALL]), 'delta')),
  },
  reset: {
    about: 'a connection reset in mid-answer',
    play: (scene) => paced(cutAt(framesOf(scene, [CAPITAL]), 'delta'), 'reset'),
  },
  error: {
    about: 'an error inside the stream',
    play: (scene) =>
      paced(
        cutAt(framesOf(scene, [CAPITAL]), 'delta', () =>
          scene.wire.errorFrame('overloaded', 'The demo is overloaded.'),
        ),
      ),
  },
  'rate-limit': {
    about: 'a 429 with Retry-After',
    play: ({ wire }) =>
      jsonReply(429, wire.errorBody(429, 'rate_limit_exceeded', 'Slow down.'), { 'retry-after': '2' }),
  },
  silence: {
    about: `${SILENCE_MS / 1000} s of silence, then an answer`,
    play: (scene) => ({ chunks: [{ waitMs: SILENCE_MS, bytes: '' }, ...paced(framesOf(scene, [HELLO])).chunks] }),
  },
}
