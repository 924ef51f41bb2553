import { setImmediate as nextTurn } from 'node:timers/promises'
import { constants, gzipSync } from 'node:zlib'
import t from 'tap'
import { Inflater } from '#built/server/upstream/transport/inflater'

const TEXT = Array.from({ length: 60 }, (_, line) => `data: line ${line * 7919}\n\n`).join('')
const WHOLE = gzipSync(TEXT)
const UNFINISHED = gzipSync(TEXT, { finishFlush: constants.Z_SYNC_FLUSH })
const after = (first, ...bytes) => Buffer.concat([first, Buffer.from(bytes)])

const ROWS = [
  { name: 'whole', body: WHOLE, ending: 'ended' },
  { name: 'two members', body: Buffer.concat([WHOLE, WHOLE]), text: TEXT + TEXT, ending: 'ended' },
  { name: 'cut', body: UNFINISHED, ending: 'broken' },
  {
    name: 'a wrong checksum',
    body: Buffer.from(WHOLE).fill(7, WHOLE.length - 8, WHOLE.length - 4),
    ending: 'protocol',
  },
  { name: 'a corrupt block after good ones', body: after(UNFINISHED, 0xff, 0xff), ending: 'protocol' },
  { name: 'garbage after the trailer', body: after(WHOLE, 1, 2, 3, 4), ending: 'protocol' },
  { name: 'padding after the trailer', body: after(WHOLE, 0, 0, 1, 2, 3), ending: 'ended' },
  { name: 'not gzip', body: Buffer.from(TEXT), text: '', ending: 'protocol' },
]

async function inflate(body, size) {
  let text = ''
  let inflater
  const ending = new Promise((resolve) => {
    const listener = {
      data(chunk) {
        text += chunk
      },
      end: ({ how, framed }) => resolve(framed === false ? 'unframed' : how),
      fail: ({ reason }) => resolve(reason),
    }
    inflater = new Inflater(listener, () => {})
  })
  for (let at = 0; at < body.length; at += size) {
    inflater.write(body.subarray(at, at + size))
    await nextTurn()
  }
  inflater.end({ how: 'ended', framed: true })
  return { ending: await ending, text }
}

for (const { name, body, text = TEXT, ending } of ROWS) {
  t.test(`${name} reads the same however it is chunked`, async (t) => {
    for (const size of [1, 2, 7, 100, WHOLE.length, body.length]) {
      t.strictSame(await inflate(body, size), { ending, text }, `in chunks of ${size}`)
    }
  })
}
