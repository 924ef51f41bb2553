import { readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import t from 'tap'
import { Client } from 'undici'
import { jsonReply } from '#built/server/demo/fake'
import { readLogin } from '#built/server/upstream/auth/codex-login'
import { lastword } from '../support/cli.js'
import { saying, wireOf } from '../support/reading.js'
import { outcome, scratch, sends, startProvider, startRig, until } from '../support/rig.js'

const WIRE = wireOf('openai-responses', saying('Hi'))
const HELLO = sends(WIRE, 'end', { headers: {} })

function tokenOf(name, { account = 'account-one', exp = 4e9 } = {}) {
  const claims = { exp, 'https://api.openai.com/auth': { chatgpt_account_id: account } }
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
  return { ...rig, home, file, origins, begin, tokens, ask: async () => outcome(await begin().done) }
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
  for (const [content, provider_code] of [
    [undefined, 'auth_storage_unavailable'],
    [authJson('a').slice(0, 90), 'auth_storage_unavailable'],
    [authJson('a') + ' '.repeat(128 * 1024), 'auth_storage_unavailable'],
    ['{"auth_mode":"apikey","OPENAI_API_KEY":"TOKEN"}', 'auth_storage_unavailable'],
    [authJson('a', { account: 'account-two' }, 'account-one'), 'auth_storage_unavailable'],
    [authJson('a', { exp: 1 }), 'token_expired'],
    [authJson('a', { account: 'account-two' }), 'account_changed'],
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

t.test('a change during the read never gives a torn token', async (t) => {
  const file = join(scratch(t), 'auth.json')
  const read = async (change, times) => {
    writeFileSync(file, authJson('a'))
    let changes = 0
    const openFile = async (...args) => {
      const handle = await open(...args)
      const plainRead = handle.read.bind(handle)
      handle.read = (...args) => plainRead(...args).finally(() => changes < times && change(changes++))
      return handle
    }
    return (await readLogin(file, openFile)).accessToken
  }
  const replace = () => {
    writeFileSync(`${file}.new`, authJson('b'))
    renameSync(`${file}.new`, file)
  }
  t.equal(await read(() => writeFileSync(file, authJson('b')), 1), tokenOf('b'), 'a rewrite in place is read again')
  t.equal(await read(replace, 1), tokenOf('a'), 'a replace leaves the old file whole')
  await t.rejects(
    read((n) => writeFileSync(file, authJson(String(n))), 9),
    { facts: { code: 'auth_storage_unavailable' } },
  )
})

t.test('only a 401 with a new token is tried again, and only once', async (t) => {
  for (const [status, rotates, heals, tokens, type] of [
    [401, true, true, ['a', '1'], 'completed'],
    [401, true, false, ['a', '1'], 'failed'],
    [401, false, true, ['a'], 'failed'],
    [403, true, true, ['a'], 'failed'],
    [429, true, true, ['a'], 'failed'],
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
