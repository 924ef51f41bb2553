import { Fault } from '../../providers/core/fault.js'
import { isObject, tryParse } from '../../providers/core/json.js'
import { DEFAULT_QUIRKS } from '../../providers/core/schema/quirks.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import type { CapturedEnding } from '../../server/observe/capture/format.js'
import type { CapturedExchange } from '../../server/observe/capture/reader.js'
import { Inspection, type View } from './inspection.js'

/** Feeds a captured attempt to the daemon's reader, as the transport once did. */
export function replay(exchange: CapturedExchange, view: View): Inspection {
  const { request, response, chunks, end } = exchange
  const { id, model, limits, time, failovers = [] } = request
  const quirks = { ...DEFAULT_QUIRKS, ...PROTOCOLS[request.target.protocol].quirks, ...request.target.quirks }
  const target = { ...request.target, quirks, cache: false, looksUp: false }
  const now = (): number => Date.parse(time) + timeline.ms
  const options = { id, target, model, failovers, limits, outputLimit: outputLimitOf(request), now }
  const inspection = new Inspection(options, view)
  const { reader, timeline } = inspection

  reader.sent = exchange.sent
  if (response) {
    timeline.advance(response.ms, 'the response headers')
    reader.head(response.status, response.headers)
  }
  let offset = 0
  for (const { ms, bytes } of chunks) {
    timeline.advance(ms, `byte ${offset}`)
    reader.push(bytes)
    offset += bytes.length
  }
  if (end) {
    timeline.advance(end.ms, 'the end')
    endAs(inspection, end.ending)
  } else {
    inspection.stopWithoutVerdict(exchange.lostEntries ? 'unknown' : 'running')
  }
  // The daemon failed inside its last read, for a reason that the bytes do not show, such as a lack of memory.
  const isContradicted = end?.ending.how === 'failed' && inspection.outcome.type !== 'failed' && chunks.length > 0
  return isContradicted ? replay({ ...exchange, chunks: chunks.slice(0, -1) }, view) : inspection
}

/** The first release's captures have the limit only in the body. */
function outputLimitOf({ outputLimit, body, target }: CapturedExchange['request']): number | undefined {
  if (outputLimit !== undefined) return outputLimit
  const json = tryParse(body)
  return isObject(json) ? PROTOCOLS[target.protocol].outputLimit(json) : undefined
}

function endAs(inspection: Inspection, ending: CapturedEnding): void {
  if (ending.how === 'unseen') inspection.stopWithoutVerdict('cancelled')
  else if (ending.how === 'failed') inspection.reader.fail(new Fault(ending.reason, ending.message, ending))
  else inspection.reader.end(ending)
}
