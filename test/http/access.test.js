import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { chat, DONE } from '../support/frames.js'
import { holdReplies, outcome, rejection, scratch, send, sends, startRig, until } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = sends(chat.text('Hello') + chat.finish() + chat.usage({ prompt_tokens: 12 }) + DONE)

t.test('a token and a key in files, rotated', async (t) => {
  const [token_file, api_key_file] = ['token', 'key'].map((name) => join(scratch(t), name))
  writeFileSync(token_file, 'first\n')
  writeFileSync(api_key_file, '\uFEFFone\r\n')
  const rig = await startRig(t, { config: { token_file }, upstream: { api_key_env: null, api_key_file } })
  rig.provider.answer = HELLO
  const as = (token) => ({ headers: { authorization: `bearer ${token}`, host: 'sidecar.internal' } })
  for (const token of ['', 'firs', 'fixst'])
    t.hasStrict(rejection(await rig.open(CHAT, {}, as(token)).done), { status: 401 })
  const statuses = await Promise.all(['/health', '/metrics', '/v1/models'].map((path) => rig.get(path)))
  t.strictSame(
    statuses.map(({ status }) => status),
    [200, 401, 401],
  )
  await rig.call(CHAT, {}, as('first'))
  writeFileSync(token_file, 'second')
  writeFileSync(api_key_file, 'two')
  await rig.call(CHAT, {}, as('second'))
  t.strictSame(
    rig.provider.seen.map(({ headers }) => headers.authorization),
    ['Bearer one', 'Bearer two'],
  )
  rmSync(api_key_file)
  t.hasStrict(await rig.call(CHAT, {}, as('second')), { reason: 'credentials', evidence: { request_sent: false } })
  writeFileSync(token_file, '')
  t.hasStrict(rejection(await rig.open(CHAT, {}, as('')).done), { status: 401 }, 'an empty token file opens nothing')
  t.hasStrict(rejection(await rig.open(CHAT, {}, as('second')).done), { status: 503, code: 'unavailable' })
  t.match(rig.logs.find(({ level }) => level === 50).msg, /token of the caller "default" is unavailable.*is empty/)
})

t.test('CORS for the listed origins alone', async (t) => {
  const origin = 'https://app.example.com'
  const rig = await startRig(t, { config: { allowed_origins: [`${origin}/`] }, env: { LASTWORD_TOKEN: 't' } })
  rig.provider.answer = HELLO
  const ask = (origin) =>
    send(rig.daemon.url, { method: 'OPTIONS', headers: { origin, 'access-control-request-headers': 'authorization' } })
      .done
  const allowed = { 'access-control-allow-origin': origin }
  t.hasStrict(await ask(origin), {
    status: 204,
    headers: { ...allowed, 'access-control-allow-headers': 'authorization' },
  })
  const other = await ask(`${origin}.example.net`)
  t.strictSame([other.status, other.headers['access-control-allow-origin']], [403, undefined])
  t.hasStrict(await rig.open(CHAT, {}, { headers: { origin, authorization: 'Bearer t' } }).done, {
    status: 200,
    headers: allowed,
  })
  t.hasStrict(await rig.open(CHAT, {}, { headers: { origin } }).done, { status: 401, headers: allowed })
})

t.test('a named caller is kept to its models and its share', async (t) => {
  const search = { token_env: 'A', models: ['smart', 'demo/*'], open_calls: 1 }
  const rig = await startRig(t, { env: { A: 'a' }, config: { callers: { search }, models: { smart: CHAT } } })
  const ask = (model, header = 'x-api-key') => rig.open(model, {}, { headers: { [header]: 'a' } })
  t.hasStrict(rejection(await ask(CHAT).done), { status: 403 })
  t.hasStrict(outcome(await ask('demo/hello', 'x-goog-api-key').done), { type: 'completed' })
  const listing = rig.open('smart', { extra: { models: ['other'] } }, { headers: { 'x-api-key': 'a' } })
  t.match(rejection(await listing.done), { status: 403, message: /may not send models/ })
  const held = holdReplies(rig.provider)
  ask('smart')
  await until(() => held.length === 1)
  t.hasStrict(rejection(await ask('demo/hello').done), { status: 429, code: 'too_many_calls' })
  t.hasStrict(rig.logs.at(-1), { msg: 'rejected', caller: 'search', route: '/v1/stream' })
  const { data } = JSON.parse((await rig.get('/v1/models', { 'x-api-key': 'a' })).text)
  t.strictSame(
    data.map(({ id }) => id).filter((id) => !id.startsWith('demo/')),
    ['smart'],
  )
})
