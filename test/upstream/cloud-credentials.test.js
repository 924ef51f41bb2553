// The libraries get made-up static credentials and an injected transport, and their metadata look-ups are off.
import { createHash, createHmac } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import t from 'tap'
import { CachedCredentials } from '#built/server/upstream/auth/cached-credentials'
import { GoogleCredentials } from '#built/server/upstream/auth/google'
import { ask, clientFor, never, startServer } from '../support/attempts.js'
import { SSE, scratch, startRig, until } from '../support/rig.js'

const home = scratch(t)
const metadata = await startServer(t)
for (const name of Object.keys(process.env)) {
  if (/^(aws_|google_|gce_|gcloud_|cloudsdk_)|_proxy$/i.test(name)) delete process.env[name]
}
Object.assign(process.env, {
  HOME: home,
  USERPROFILE: home,
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ACCESS_KEY_ID: 'MADEUPKEYID',
  AWS_SECRET_ACCESS_KEY: 'made-up-secret-0123456789',
  AWS_SESSION_TOKEN: 'made-up-session',
  METADATA_SERVER_DETECTION: 'none',
  GCE_METADATA_HOST: `127.0.0.1:${metadata.port}`,
  HTTPS_PROXY: metadata.url,
  GOOGLE_CLOUD_PROJECT: 'my-project',
  GOOGLE_APPLICATION_CREDENTIALS: join(home, 'google.json'),
})

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')
const hmac = (key, text) => createHmac('sha256', key).update(text).digest()

/** Signs a request again as AWS would, by the specification of SigV4. */
function checkSignature(t, { url, headers, body }, secret) {
  const [, scope, names, signature] = /Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
    headers.authorization,
  )
  const signedHeaders = names.split(';').map((name) => `${name}:${headers[name]}\n`)
  const canonical = ['POST', url.replaceAll('%', '%25'), '', signedHeaders.join(''), names, sha256(body)].join('\n')
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n')
  t.match(scope, /^\d{8}\/eu-west-1\/bedrock\/aws4_request$/)
  t.equal(signature, hmac(scope.split('/').reduce(hmac, `AWS4${secret}`), text).toString('hex'))
}

const loadedLibraries = () =>
  Object.keys(createRequire(import.meta.url).cache).filter((path) => /aws4|@aws-sdk|google-auth-library/.test(path))

t.test("a daemon loads no cloud's library before a call needs it", async (t) => {
  const rig = await startRig(t, {
    config: { upstreams: { bedrock: { region: 'eu-west-1', auth: 'aws', base_url: metadata.url } } },
  })
  t.hasStrict(await rig.call('openai-chat/hello'), { type: 'completed' })
  t.strictSame(loadedLibraries(), [])
})

t.test('no echoed credential reaches a verdict, the log or the capture', async (t) => {
  const server = await startServer(t)
  const capture = join(scratch(t), 'capture.jsonl')
  const at = { dialect: 'bedrock-anthropic', base_url: server.url, region: 'eu-west-1' }
  const upstreams = {
    signed: { ...at, auth: 'aws' },
    command: { ...at, api_key_command: [process.execPath, '-p', '"made-up-key-from-a-command"'], auth_header: 'x-a' },
    header: { ...at, headers: { 'x-b': 'made-up-key-in-a-header' } },
  }
  const rig = await startRig(t, { config: { upstreams, capture } })
  const verdicts = []
  for (const status of [403, 200]) {
    server.answer = (response, { headers }) => {
      const error = JSON.stringify({ type: 'error', error: { message: Object.values(headers).join(' ') } })
      response.writeHead(status, SSE).end(status === 200 ? `event: error\ndata: ${error}\n\n` : error)
    }
    for (const name of Object.keys(upstreams)) verdicts.push(await rig.call(`${name}/m`))
  }
  await rig.daemon.drain()
  const lines = readFileSync(capture, 'utf8').trimEnd().split('\n')
  const bodies = lines.map((line) => Buffer.from(JSON.parse(line).base64 ?? '', 'base64')).join('')
  t.match(bodies, /application\/json/, 'the echo was captured')
  t.notMatch(JSON.stringify([verdicts, rig.logs, lines, bodies]), /made-up/)
  t.not(loadedLibraries().length, 0)
})

t.test('auth: aws signs the final bytes, and starts afresh after a refusal', async (t) => {
  const server = await startServer(t)
  server.answer = (response, { headers }) =>
    response.writeHead(403).end(`Bad ${headers['x-amz-security-token']} ${headers.authorization}`)
  const at = { base_url: server.url, region: 'eu-west-1', auth: 'aws' }
  const client = clientFor(t, { dialect: 'bedrock', ...at })
  const model = 'arn:aws:bedrock:eu-west-1:1:profile/a.b-v1:0'
  const verdict = await ask(client, { model, body: Buffer.alloc(3e6, '[]') })
  t.equal(server.seen[0].url, `/model/${encodeURIComponent(model)}/converse-stream`)
  t.equal(server.seen[0].headers['x-amz-security-token'], 'made-up-session')
  checkSignature(t, server.seen[0], 'made-up-secret-0123456789')
  t.notMatch(JSON.stringify(verdict), /made-up|MADEUP/)

  process.env.AWS_SECRET_ACCESS_KEY = 'made-up-rotated'
  await ask(client)
  checkSignature(t, server.seen[1], 'made-up-rotated')

  await ask(clientFor(t, { dialect: 'bedrock-anthropic', ...at }, { env: { AWS_BEARER_TOKEN_BEDROCK: 'unused' } }))
  checkSignature(t, server.seen[2], 'made-up-rotated')
  t.notOk('x-api-key' in server.seen[2].headers, 'Bedrock refuses a key beside a signature')
})

t.test('auth: google', async (t) => {
  const server = await startServer(t)
  const entry = { dialect: 'vertex', base_url: server.url, region: 'global', project: 'my-project', auth: 'google' }
  const client = clientFor(t, entry)
  const writeLogin = (text) => writeFileSync(process.env.GOOGLE_APPLICATION_CREDENTIALS, text)
  const login = { type: 'authorized_user', client_id: 'a', client_secret: 'SECRET', refresh_token: 'SECRET' }
  const withReply = (status, body, unanswered = 0) => {
    const requests = []
    const fetchImplementation = async (url) => {
      requests.push(String(url))
      return requests.length <= unanswered ? new Promise(() => {}) : Response.json(body, { status })
    }
    const options = { projectId: 'my-project', clientOptions: { transporterOptions: { fetchImplementation } } }
    return { requests, google: new GoogleCredentials(client.upstream, options) }
  }

  writeLogin(JSON.stringify({ ...login, quota_project_id: 'billed' }))
  const { google, requests } = withReply(200, { access_token: 'made-up-token', expires_in: 3600 })
  await google.fetch()
  t.hasStrict(await google.fetch(), {
    headers: { authorization: 'Bearer made-up-token', 'x-goog-user-project': 'billed' },
    secrets: ['made-up-token'],
  })
  t.equal(requests.length, 1, 'a token is kept')
  google.forget()
  await google.fetch()
  t.equal(requests.length, 2, 'until it is refused')

  const hanging = withReply(200, { access_token: 'made-up-token', expires_in: 3600 }, 1)
  const source = new CachedCredentials(hanging.google, { keepMs: 0, refusals: [] })
  const caller = new AbortController()
  const left = t.rejects(source.get(caller.signal), { name: 'AbortError' })
  await until(() => hanging.requests.length === 1)
  caller.abort()
  await left
  t.hasStrict(await source.get(never()), { secrets: ['made-up-token'] }, 'a refresh that hung is not joined again')

  const refused = withReply(400, { error: 'invalid_grant', error_description: 'SECRET' })
  const fault = await refused.google.fetch().catch((error) => error)
  t.match(fault, { reason: 'credentials', message: /invalid_grant/ })
  t.notMatch(fault.message, /SECRET/)

  writeLogin('{"refresh_token": SECRET}')
  const broken = await withReply(500, {})
    .google.fetch()
    .catch((error) => error)
  t.equal(broken.reason, 'credentials')
  t.notMatch(broken.message, /SECRET/, 'a broken file is not quoted')
  t.equal(metadata.seen.length, 0)
})
