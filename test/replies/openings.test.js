import t from 'tap'
import { read } from '../support/decoding.js'
import { anthropic as a, data } from '../support/frames.js'
import { countingMemory, payloads, startReply } from '../support/replying.js'
import { FORMATS, STREAMS, scenario } from '../support/upstream-streams.js'

const OVERLOADED = data({ type: 'error', error: { message: 'Overloaded' } })
/** The frames that come before any content. */
const beforeContent = (protocol) =>
  STREAMS[protocol].text.slice(
    0,
    STREAMS[protocol].text.findIndex((frame) => frame.includes('"Hi"')),
  )
const isOpening = (frame) => /^(message_start|response\.created)$/.test(frame.type) || frame.choices?.[0]?.delta.role

for (const api of FORMATS) {
  t.test(`${api}: the head waits for the upstream's, and for content while another target remains`, async (t) => {
    for (const protocol of FORMATS) {
      const only = startReply(api).target(protocol)
      t.notOk(only.sent.isOpen)
      t.ok(only.answer().sent.isOpen)
      const first = startReply(api).target(protocol, { isLast: false }).answer().push(beforeContent(protocol))
      t.notOk(first.sent.isOpen)
      t.match(first.push(STREAMS[protocol].text.slice(beforeContent(protocol).length)).text(), /"Hi"/)
    }
  })

  t.test(`${api}: a stream has one opening, wherever heartbeats and failovers fall`, async (t) => {
    for (const first of FORMATS) {
      for (const second of FORMATS) {
        for (const beatsAt of ['never', 'before the head', 'before the failover', 'after the failover']) {
          const reply = startReply(api).target(first, { isLast: false })
          const beat = (moment) => moment === beatsAt && reply.heartbeat()
          beat('before the head')
          reply.answer().push(beforeContent(first))
          beat('before the failover')
          reply.push(OVERLOADED).target(second, { options: { includeUsage: true } })
          beat('after the failover')
          const { frames, text } = reply.answer().push(scenario(second, 'call')).end()
          const { type, content, usage } = read(api, [text])
          t.strictSame(
            [
              frames.filter(isOpening).length,
              type,
              content.map((part) => part.text ?? part.name).filter(Boolean),
              usage.input_tokens,
            ],
            [api === 'gemini' ? 0 : 1, 'completed', ['Hi there', 'look'], 3],
            `${first}, then ${second}, with a heartbeat ${beatsAt}`,
          )
        }
      }
    }
  })
}

t.test('a failover gives back the memory of the frames that waited', async (t) => {
  const memory = countingMemory(1e6)
  const reply = startReply('anthropic', { memory }).target('anthropic', { isLast: false }).answer().push(a.start())
  const waiting = memory.bytes
  reply.target('anthropic')
  t.ok(memory.bytes < waiting)
})

t.test("a turn that is whole in message_start survives an opening of lastword's", async (t) => {
  const content = [{ type: 'tool_use', id: 'c', name: 'look', input: { x: 1 } }]
  const reply = startReply('anthropic').target('anthropic')
  reply.heartbeat()
  const start = a.start({ content, stop_reason: 'tool_use', container: { id: 'box' }, usage: { input_tokens: 3 } })
  t.match(payloads(reply.answer().push(start, a.stop).end().text).slice(2), [
    { type: 'content_block_start', content_block: content[0] },
    { type: 'content_block_stop' },
    { type: 'message_delta', delta: { stop_reason: 'tool_use', container: { id: 'box' } }, usage: { input_tokens: 3 } },
    { type: 'message_stop' },
  ])
})
