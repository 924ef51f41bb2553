import { WIRE_FORMATS as FORMATS, type WireFormatName } from '../../../providers/replies.js'
import { framesOf, type Script } from '../script.js'

export type WireName = WireFormatName

/** @deprecated Use `framesOf`. */
export const WIRE_FORMATS = Object.fromEntries(
  (Object.keys(FORMATS) as WireName[]).map((name) => [
    name,
    {
      frames: (script: Script) =>
        framesOf(name, script).map(({ bytes, ...marks }) => ({ text: String(bytes), ...marks })),
    },
  ]),
) as Record<WireName, { frames(script: Script): { text: string; delta?: boolean }[] }>
