import { setImmediate as nextTurn } from 'node:timers/promises'
import t from 'tap'
import { CallOutput } from '#built/server/calls/call-output'

const nextTick = () => new Promise((resolve) => process.nextTick(resolve))

/** An output whose head has been sent. What happens to it afterwards is added to `events`. */
async function openOutput(events, { hasRoom = true } = {}) {
  const output = new CallOutput(false, undefined, {})
  output.source = { head: () => ({}), flushed() {}, pause: () => events.push('pause'), resume() {} }
  const write = (_, data) => {
    if (data !== '') events.push(data)
    return data === '' || hasRoom
  }
  output.subscribe({ attach() {}, write }, 0)
  output.open()
  await nextTurn()
  return output
}

t.test('calls write together at the end of a turn, once each', async (t) => {
  const events = []
  const [first, second] = [await openOutput(events), await openOutput(events)]
  first.write('a')
  await nextTick()
  second.write('b')
  await nextTick()
  first.write('c')
  t.same(events, [])
  await nextTurn()
  t.same(events, ['ac', 'b'])
})

t.test('a fast upstream is paused for a lagging caller before it is read again', async (t) => {
  const events = []
  const output = await openOutput(events, { hasRoom: false })
  const much = 'x'.repeat(65_536)
  output.write(much)
  await nextTick()
  t.same(events, [much, 'pause'])
})
