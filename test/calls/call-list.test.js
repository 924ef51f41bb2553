import { join } from 'node:path'
import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { lastword } from '../support/cli.js'
import { anthropic, chat } from '../support/frames.js'
import { holdReplies, outcome, scratch, send, startRig, until } from '../support/rig.js'

const env = { LASTWORD_TOKEN: 'admin', A: 'a', B: 'b' }
const config = { callers: { search: { token_env: 'A' }, billing: { token_env: 'B' } } }
const as = (token) => ({ authorization: `Bearer ${token}` })

t.test('a call is listed, without content, for its caller and for admins', async (t) => {
  const rig = await startRig(t, { config, env })
  const list = async (token) => JSON.parse((await rig.get('/v1/calls', as(token))).text).calls
  const cancel = (id, token) =>
    send(rig.daemon.url, { method: 'DELETE', path: `/v1/calls/${id}`, headers: as(token) }).done
  rig.provider.answer = () => jsonReply(429, { error: { code: 'PRIVATE words', message: 'PRIVATE' } })
  await rig.call('gemini/m', {}, { headers: as('b') })
  holdReplies(rig.provider, chat.text('PRIVATE'))
  const call = rig.open('openai-chat/m', {}, { headers: as('a') })
  await until(() => call.reply.text.includes('PRIVATE'))
  const id = call.reply.headers['x-lastword-id']

  const open = { id, caller: 'search', route: '/v1/stream', verdict: null, may_have_been_billed: true }
  const refused = { caller: 'billing', verdict: 'failed', http_status: 429, may_have_been_billed: false }
  t.hasStrict(await list('admin'), [open, refused])
  t.notMatch(JSON.stringify(await list('admin')), /PRIVATE/)
  t.strictSame(
    (await list('a')).map((call) => call.id),
    [id],
  )

  t.equal((await cancel(id, 'b')).status, 404)
  t.hasStrict(JSON.parse((await cancel(`chatcmpl-${id}`, 'a')).text), { verdict: 'interrupted', reason: 'cancelled' })
  t.hasStrict(outcome(await call.done), { type: 'interrupted', reason: 'cancelled', content: [{ text: 'PRIVATE' }] })
  await until(() => rig.provider.seen.at(-1).closed)
})

t.test("a reply that is passed through is found by the provider's id", async (t) => {
  const capture = join(scratch(t), 'calls.jsonl')
  const rig = await startRig(t, { config: { capture } })
  holdReplies(rig.provider, anthropic.start({ id: 'msg_01Theirs' }))
  const call = rig.open('anthropic/m', { stream: true }, { path: '/v1/messages' })
  await until(() => call.reply.text.includes('msg_01Theirs'))
  const id = call.reply.headers['x-lastword-id']
  const cancelled = await send(rig.daemon.url, { method: 'DELETE', path: '/v1/calls/msg_01Theirs' }).done
  t.hasStrict(JSON.parse(cancelled.text), { id, reason: 'cancelled' })
  await rig.daemon.drain()
  t.match((await lastword(t, ['inspect', capture, '--id', 'msg_01Theirs']).done).stdout, id)
  t.match((await lastword(t, ['inspect', capture, '--id', 'msg_01Other']).done).stderr, /no captured call/)
})

t.test('a call can be cancelled while it waits for a model look-up', async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = () => {}
  const call = rig.open('anthropic/m', { max_tokens: null })
  await until(() => call.reply.headers && rig.provider.seen.length === 1)
  await send(rig.daemon.url, { method: 'DELETE', path: `/v1/calls/${call.reply.headers['x-lastword-id']}` }).done
  t.hasStrict(outcome(await call.done), { reason: 'cancelled', evidence: { request_sent: false } })
})
