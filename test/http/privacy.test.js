import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { chat, DONE, data, gemini } from '../support/frames.js'
import { KEY, sends, startRig } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = sends(chat.text('Hello') + chat.finish() + chat.usage({ prompt_tokens: 12 }) + DONE)

t.test('logs and metrics tell the verdict, and hold no content', async (t) => {
  const rig = await startRig(t)
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`
  const body = { messages: [{ role: 'user', content: 'PRIVATE' }] }
  rig.provider.answer = HELLO
  const { id } = await rig.call('openai-chat/a-model', body, { headers: { traceparent } })
  t.hasStrict(rig.logs, [
    {
      id,
      upstream: 'openai-chat',
      model: 'a-model',
      verdict: 'completed',
      usage: { input_tokens: 12 },
      evidence: { terminal: true },
      traceparent,
    },
  ])
  for (const answer of [
    sends(chat.text('PRIVATE') + data({ type: 'PRIVATE words' })),
    () => jsonReply(400, { error: { message: `PRIVATE ${KEY}`, code: 'PRIVATE words' } }),
  ]) {
    rig.provider.answer = answer
    await rig.call(CHAT, body, { headers: { traceparent: 'PRIVATE' } })
  }
  rig.provider.answer = sends(gemini.text('a') + gemini.text('b', 'STOP') + gemini.text('PRIVATE', 'STOP'))
  await rig.call('gemini/m')
  await rig.open('PRIVATE/m').done
  const { text } = await rig.get('/metrics')
  t.match(text, /^lastword_calls_total\{.*verdict="interrupted".*\} 1$/m)
  t.match(rig.logs.find(({ level }) => level === 50).msg, /repeats_finish/)
  t.notMatch(text, /a-model/)
  t.notMatch(text + JSON.stringify(rig.logs), new RegExp(`PRIVATE|${KEY}`))
})
