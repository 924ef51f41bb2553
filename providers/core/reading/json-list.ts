import { ByteWriter } from '../building/byte-writer.js'
import { JsonBody } from './json-body.js'
import { type Span, scanJson } from './scanner.js'

const [OPEN_LIST, COMMA] = Buffer.from('[,')

/** The objects in a JSON list whose bytes hold `mark`. Any other JSON value has none. */
export function* markedObjects(list: Buffer, mark: string): Generator<Span & { object: JsonBody }> {
  let markAt = list[0] === OPEN_LIST ? list.indexOf(mark) : -1
  if (markAt < 0) return
  for (const { start, end } of scanJson(list).children) {
    if (markAt >= 0 && markAt < start) markAt = list.indexOf(mark, start)
    if (markAt >= 0 && markAt < end) yield { start, end, object: new JsonBody(list.subarray(start, end)) }
  }
}

/**
 * The list in which `change` has replaced each of `markedObjects`, or removed it by returning `undefined`. Without any,
 * it is `list` itself.
 */
export function changeMarked(list: Buffer, mark: string, change: (object: JsonBody) => Buffer | undefined): Buffer {
  const out = new ByteWriter()
  let isEmpty = true
  const keep = (elements: Buffer | undefined): void => {
    if (!elements?.length) return
    out.text(isEmpty ? '[' : ',')
    out.bytes(elements)
    isEmpty = false
  }
  let from = 1
  for (const { start, end, object } of markedObjects(list, mark)) {
    keep(withoutSeparators(list.subarray(from, start)))
    keep(change(object))
    from = end
  }
  if (from === 1) return list
  keep(withoutSeparators(list.subarray(from, -1)))
  out.text(isEmpty ? '[]' : ']')
  return out.finish()
}

/** For what `changeMarked` returns. */
export function isEmptyList(list: Buffer): boolean {
  return list.length === 2 && list[0] === OPEN_LIST
}

function withoutSeparators(elements: Buffer): Buffer | undefined {
  const isContent = (byte: number): boolean => byte > 0x20 && byte !== COMMA
  const first = elements.findIndex(isContent)
  return first < 0 ? undefined : elements.subarray(first, elements.findLastIndex(isContent) + 1)
}
