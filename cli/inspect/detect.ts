import { SetupError } from '../../config/error.js'
import { isObject, tryParse } from '../../providers/core/json.js'
import type { ProtocolName } from '../../providers/core/schema/events.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import { BrokenFrame, type Frame, FrameTooLarge, type Framing } from '../../sse/framing.js'

const MAX_LOOKAHEAD_BYTES = 64 << 20
const NAMES = Object.keys(PROTOCOLS) as ProtocolName[]

/** Reads until a frame shows the protocol, and returns it, if one does, with the chunks that it has taken. */
export async function detectProtocol(
  chunks: AsyncIterator<Buffer>,
): Promise<{ protocol: ProtocolName | undefined; taken: Buffer[] }> {
  const taken: Buffer[] = []
  let protocol: ProtocolName | undefined
  const framings = new Set(NAMES.map((name) => PROTOCOLS[name].framing))
  const parsers = new Set(
    [...framings].map((framing) =>
      framing.parser((frame) => {
        protocol ??= protocolOf(frame, framing)
      }, {}),
    ),
  )
  for (let bytes = 0; !protocol && bytes < MAX_LOOKAHEAD_BYTES; ) {
    const { done, value } = await chunks.next()
    if (done) break
    taken.push(value)
    bytes += value.length
    for (const parser of parsers) {
      try {
        parser.push(value)
      } catch (error) {
        if (!(error instanceof BrokenFrame || error instanceof FrameTooLarge)) throw error
        parsers.delete(parser)
      }
    }
  }
  return { protocol, taken }
}

function protocolOf({ data, event }: Frame, framing: Framing): ProtocolName | undefined {
  const json = tryParse(data)
  if (!isObject(json)) return undefined
  if (json.type === 'start' && json.upstream) {
    throw new SetupError(
      "this is lastword's own stream, whose last event is its verdict. To see the provider's, use --capture",
    )
  }
  return NAMES.find((name) => PROTOCOLS[name].framing === framing && PROTOCOLS[name].recognizes(json, event))
}
