import type { ScriptPart } from '../server/demo/script.js'

export const PACE_MS = 20

export interface Answer {
  parts(): ScriptPart[]
  /** Without one, the whole answer is one write. `held` stops for ever after the first delta, and `endless` repeats the second. */
  delivery?: 'paced' | 'held' | 'endless' | 'chunk per delta'
}

const ENGLISH =
  'The gateway reads each frame once, and it’s "honest" about how the stream ended.\nNothing else decides that, so a cut cannot pass for an answer.'.split(
    /(?= )/,
  )
const CJK = ['网关', '只读', '每一', '帧', '🙂', '、そして', '結果を', '전달', '합니다', '🚀']

function deltas(count: number, words = ENGLISH): string[] {
  return Array.from({ length: count }, (_, i) => words[i % words.length] as string)
}

const text = (count: number, words?: string[]) => (): ScriptPart[] => [{ type: 'text', deltas: deltas(count, words) }]

export const ANSWERS: Record<string, Answer> = {
  'bench-short': { parts: text(20) },
  'bench-paced': { parts: text(200), delivery: 'paced' },
  'bench-burst': { parts: text(4000) },
  'bench-burst-10x': { parts: text(40_000) },
  'bench-chunked': { parts: text(4000), delivery: 'chunk per delta' },
  'bench-held': { parts: text(20), delivery: 'held' },
  'bench-runaway': { parts: text(2, ['word '.repeat(20_000)]), delivery: 'endless' },
  'bench-cjk': { parts: text(4000, CJK) },
  'bench-tool': {
    parts: () => [
      {
        type: 'tool_call',
        id: 'c',
        name: 'write',
        deltas: ['{"text":"', ...deltas(3998, [' let', ' x', ' =', ' 1;\\n']), '"}'],
      },
    ],
  },
}

/** What a whole reply's deltas add up to. */
export function wholeText(model: string): string {
  return (ANSWERS[model]?.parts() ?? []).flatMap((part) => part.deltas).join('')
}
