import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { Client } from 'undici'
import { jsonReply } from '#built/server/demo/fake'
import { lastword } from '../support/cli.js'
import { saying, wireOf } from '../support/decoding.js'
import { outcome, scratch, sends, startProvider, startRig, until } from '../support/rig.js'

const WIRE = wireOf('openai-responses', saying('Hi'))
const HELLO = sends(WIRE, 'end', { headers: {} })

function tokenOf(name, { account = 'account-one', exp = 4e9, residency } = {}) {
  const claims = {
    exp,
    'https://api.openai.com/auth': { chatgpt_account_id: account, chatgpt_compute_residency: residency },
  }
  return `TOKEN.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.${name}`
}

function authJson(name, claims = {}, account_id = claims.account ?? 'account-one') {
  return JSON.stringify({
    auth_mode: 'chatgpt',
    tokens: { access_token: tokenOf(name, claims), account_id, refresh_token: 'TOKEN-refresh' },
  })
}

/** The injected dispatcher leads every request to the fake, so no real connection can be made. */
async function start(t, settings) {
  const home = scratch(t)
  const file = join(home, 'auth.json')
  writeFileSync(file, authJson('a'))
  const provider = await startProvider(t)
  provider.answer = HELLO
  const origins = []
  const dial = ({ url }) => {
    origins.push(url.origin)
    const dispatcher = new Client(provider.url)
    return { dispatcher, destroy: () => dispatcher.destroy() }
  }
  const rig = await startRig(t, {
    provider,
    dial,
    env: { CODEX_HOME: home },
    config: { upstreams: { codex: { ...settings } } },
  })
  const begin = () => rig.open('codex/m', { max_tokens: undefined })
  const tokens = () => provider.seen.map(({ headers }) => headers.authorization.split('.').at(-1))
  return { ...rig, config: rig.file, home, file, origins, begin, tokens, ask: async () => outcome(await begin().done) }
}

t.test('a call borrows the login, and leaves the file alone', async (t) => {
  const rig = await start(t)
  t.hasStrict(await rig.ask(), { type: 'completed' }, 'although the reply has no Content-Type')
  t.strictSame(rig.origins, ['https://chatgpt.com'])
  const headers = {
    authorization: `Bearer ${tokenOf('a')}`,
    'chatgpt-account-id': 'account-one',
    originator: 'lastword',
  }
  t.hasStrict(rig.provider.seen, [{ url: '/backend-api/codex/responses', headers }])
  t.equal(readFileSync(rig.file, 'utf8'), authJson('a'))

  writeFileSync(join(rig.home, 'real'), `\uFEFF${authJson('b')}\r\n`)
  rmSync(rig.file)
  symlinkSync('real', rig.file)
  await rig.ask()
  t.strictSame(rig.tokens(), ['a', 'b'], 'it is read for each call, through a link too')
})

t.test('an unusable login fails before anything is sent', async (t) => {
  const rig = await start(t)
  await rig.ask()
  for (const { content, provider_code } of [
    { content: undefined, provider_code: 'auth_storage_unavailable' },
    { content: authJson('a').slice(0, 90), provider_code: 'auth_storage_unavailable' },
    { content: authJson('a') + ' '.repeat(128 * 1024), provider_code: 'auth_storage_unavailable' },
    { content: '{"auth_mode":"apikey","OPENAI_API_KEY":"TOKEN"}', provider_code: 'auth_storage_unavailable' },
    { content: authJson('a', { account: 'account-two' }, 'account-one'), provider_code: 'auth_storage_unavailable' },
    { content: authJson('a', { exp: 1 }), provider_code: 'token_expired' },
    { content: authJson('a', { account: 'account-two' }), provider_code: 'account_changed' },
  ]) {
    if (content) writeFileSync(rig.file, content)
    else rmSync(rig.file)
    const got = await rig.ask()
    t.hasStrict(got, {
      type: 'failed',
      reason: 'credentials',
      failure: { provider_code },
      evidence: { request_sent: false },
    })
    t.match(got.failure.detail, /Run "codex/)
    t.notMatch(JSON.stringify([got, rig.logs]), /TOKEN|account-/)
  }
  t.equal(rig.provider.seen.length, 1)
})

t.test('only a 401 with a new token is tried again, and only once', async (t) => {
  for (const { status, rotates, heals, tokens, type } of [
    { status: 401, rotates: true, heals: true, tokens: ['a', '1'], type: 'completed' },
    { status: 401, rotates: true, heals: false, tokens: ['a', '1'], type: 'failed' },
    { status: 401, rotates: false, heals: true, tokens: ['a'], type: 'failed' },
    { status: 403, rotates: true, heals: true, tokens: ['a'], type: 'failed' },
    { status: 429, rotates: true, heals: true, tokens: ['a'], type: 'failed' },
  ]) {
    const rig = await start(t)
    rig.provider.answer = ({ headers }) => {
      const attempts = rig.provider.seen.length
      if (rotates) writeFileSync(rig.file, authJson(String(attempts)))
      return heals && attempts > 1 ? HELLO() : jsonReply(status, { detail: headers.authorization })
    }
    const got = await rig.ask()
    t.strictSame(
      [rig.tokens(), got.type, got.failure?.http_status ?? status, rig.logs.length],
      [tokens, type, status, 1],
    )
    t.notMatch(JSON.stringify([got, rig.logs]), /TOKEN/)
  }
})

t.test('a fourth call waits, and can be cancelled', async (t) => {
  const rig = await start(t)
  const held = []
  rig.provider.answer = (_, response) => void held.push(response)
  const running = [rig.begin(), rig.begin(), rig.begin()]
  await until(() => held.length === 3)
  const [fourth, fifth] = [rig.begin(), rig.begin()]
  await until(() => fourth.reply.text && fifth.reply.text)
  fourth.leave()
  await until(() => rig.logs.length)
  t.hasStrict(rig.logs, [{ verdict: 'cancelled', evidence: { request_sent: false } }])
  t.equal(held.length, 3, 'leaving the queue frees no place')
  running[0].leave()
  await until(() => held.length === 4)
  held[3].end(WIRE)
  t.hasStrict(outcome(await fifth.done), { type: 'completed' })
})

t.test("a workspace's region is sent with its calls", async (t) => {
  const rig = await start(t)
  for (const residency of ['eu', 'no_constraint', undefined]) {
    writeFileSync(rig.file, authJson('a', { residency }))
    await rig.ask()
  }
  const sent = rig.provider.seen.map(({ headers }) => headers['x-openai-internal-codex-residency'])
  t.strictSame(sent, ['eu', undefined, undefined])
})

t.test('a second attempt that is never sent says so', async (t) => {
  const rig = await start(t)
  rig.provider.answer = () => {
    writeFileSync(rig.file, authJson('b', { exp: 1 }))
    return jsonReply(401, {})
  }
  t.hasStrict(await rig.ask(), { failure: { provider_code: 'token_expired' }, evidence: { request_sent: false } })
})

t.test('a second attempt keeps its place ahead of the queue', async (t) => {
  const rig = await start(t, { max_concurrent: 1 })
  const held = []
  rig.provider.answer = (_, response) => void held.push(response)
  const first = rig.begin()
  await until(() => held.length === 1)
  const second = rig.begin()
  await until(() => second.reply.text)
  writeFileSync(rig.file, authJson('b'))
  held[0].writeHead(401).end()
  for (const [index, call] of [first, second].entries()) {
    await until(() => held.length === index + 2)
    held.at(-1).end(WIRE)
    t.hasStrict(outcome(await call.done), { type: 'completed' })
  }
})

t.test('the pinned account and the cap survive a reload that changes the upstream', async (t) => {
  const rig = await start(t, { max_concurrent: 1 })
  const held = []
  rig.provider.answer = (_, response) => void held.push(response)
  rig.begin()
  await until(() => held.length === 1)
  rig.config.upstreams.codex.originator = 'renamed'
  await rig.daemon.reload()
  const waiting = rig.begin()
  await until(() => waiting.reply.text)
  await sleep(100)
  t.equal(held.length, 1)
  writeFileSync(rig.file, authJson('a', { account: 'account-two' }))
  held[0].end(WIRE)
  t.hasStrict(outcome(await waiting.done), { failure: { provider_code: 'account_changed' } })
})

t.test('check shows the fingerprint that pins the account', async (t) => {
  const { home } = await start(t)
  writeFileSync(join(home, 'lastword.yaml'), 'upstreams: {codex: }')
  const { stdout, code } = await lastword(t, ['check'], { cwd: home, env: { CODEX_HOME: home } }).done
  const [, account_fingerprint] = /account_fingerprint (\S+)/.exec(stdout)
  t.equal(code, 0)
  t.notMatch(stdout, /TOKEN|account-one/)
  t.hasStrict(await (await start(t, { account_fingerprint })).ask(), { type: 'completed' })
  t.hasStrict(await (await start(t, { account_fingerprint: 'acct-0' })).ask(), {
    failure: { provider_code: 'account_changed' },
  })
})
