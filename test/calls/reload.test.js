import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import http from 'node:http'
import { join } from 'node:path'
import t from 'tap'
import { listening } from '../support/cli.js'
import { chat, DONE } from '../support/frames.js'
import { holdReplies, outcome, rejection, scratch, send, startRig, until } from '../support/rig.js'

const as = (token) => ({ headers: { authorization: `Bearer ${token}` } })

t.test('a reload counts for new calls, and open ones go on', async (t) => {
  const env = { LASTWORD_TOKEN: 'admin', A: 'a' }
  const rig = await startRig(t, { env, config: { callers: { search: { token_env: 'A' } } } })
  const reload = (token) => send(rig.daemon.url, { path: '/v1/reload', ...as(token) }).done
  const held = holdReplies(rig.provider, chat.text('One'))
  const call = rig.open('openai-chat/m', {}, as('a'))
  await until(() => held.length === 1)
  t.equal((await reload('a')).status, 403)

  Object.assign(rig.file, { callers: null, upstreams: null, port: 1, models: { smart: 'demo/hello' } })
  t.strictSame(JSON.parse((await reload('admin')).text), { restart_needed: ['port'] })
  t.equal((await rig.open('smart', {}, as('a')).done).status, 401, 'a revoked token stops working')
  t.equal((await rig.open('openai-chat/m', {}, as('admin')).done).status, 404)
  t.hasStrict(await rig.call('smart', {}, as('admin')), { type: 'completed' })
  held[0].end(chat.finish() + DONE)
  t.hasStrict(outcome(await call.done), { type: 'completed' })
})

t.test('a token that is revoked during an upload generates nothing', async (t) => {
  const rig = await startRig(t, {
    env: { LASTWORD_TOKEN: 'admin', A: 'a' },
    config: { callers: { search: { token_env: 'A' } } },
  })
  const upload = http.request(`${rig.daemon.url}/v1/stream`, { method: 'POST', ...as('a') })
  upload.write('{"model":"gemini/m",')
  await until(() => rig.daemon.gateway.admission.openCalls === 1)
  rig.file.callers = null
  await rig.daemon.reload()
  const [response] = await once(upload.end('"messages":[{"role":"user","content":"Hi"}]}'), 'response')
  t.strictSame([response.statusCode, rig.provider.seen.length, rig.daemon.gateway.admission.openCalls], [401, 0, 0])
})

t.test('a bad file, or one that would switch access control off, changes nothing', async (t) => {
  for (const { change, message } of [
    { change: { models: { smart: 'nowhere/m' } }, message: /no upstream "nowhere"/ },
    { change: { callers: null }, message: /switch access control off/ },
  ]) {
    const rig = await startRig(t, { env: { A: 'a' }, config: { callers: { ops: { token_env: 'A', admin: true } } } })
    Object.assign(rig.file, change)
    t.match(rejection(await send(rig.daemon.url, { path: '/v1/reload', ...as('a') }).done), { status: 400, message })
    t.match(rig.logs[0].msg, message)
    t.equal((await rig.get('/v1/calls')).status, 401)
  }
})

t.test('SIGHUP reloads the file', async (t) => {
  const config = join(scratch(t), 'lastword.yaml')
  writeFileSync(config, '{}')
  const daemon = await listening(t, ['serve', '--config', config])
  writeFileSync(config, 'models: {smart: demo/hello}')
  daemon.child.kill('SIGHUP')
  await until(() => daemon.stdout.includes('Reloaded'))
  t.match((await send(daemon.url, { method: 'GET', path: '/v1/models/smart' }).done).text, /"id":"smart"/)
})
