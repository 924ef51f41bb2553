/** An answer before it is put into any wire format. */
export interface Script {
  model: string
  parts: ScriptPart[]
  stop: 'finished' | 'length'
}

export type ScriptPart =
  { type: 'text' | 'reasoning'; deltas: string[] } | { type: 'tool_call'; id: string; name: string; deltas: string[] }

/** One frame, marked where a scenario needs to find it. */
export interface WireFrame {
  text: string
  /** It carries a delta. */
  delta?: boolean
  /** It says why the model stopped. */
  stop?: boolean
  /** It carries the final usage. */
  usage?: boolean
}

export interface WireFormat {
  frames(script: Script): WireFrame[]
  errorBody(status: number, code: string, message: string): object
  errorFrame(code: string, message: string): string
}

export const INPUT_TOKENS = 12
export const SIGNATURE = 'ZGVtbyBzaWduYXR1cmU='

export function outputTokens({ parts }: Script): number {
  return parts.reduce((sum, part) => sum + part.deltas.length, 0)
}

export function callsTools({ parts }: Script): boolean {
  return parts.some((part) => part.type === 'tool_call')
}
