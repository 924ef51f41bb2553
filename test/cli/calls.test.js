import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import t from 'tap'
import { DaemonClient } from '#built/cli/daemon-client'
import { jsonLines, lastword, listening, project } from '../support/cli.js'
import { chat } from '../support/frames.js'
import { HI, listen, outcome, send, sends, startRig, until } from '../support/rig.js'

t.jobs = 2

t.test('calls lists open calls first, filters, and cancels', async (t) => {
  const rig = await startRig(t)
  const env = { LASTWORD_URL: new URL(rig.daemon.url).host }
  const calls = (...args) => lastword(t, ['calls', ...args], { env }).done
  const whole = await rig.call('gemini/hello')
  const cut = await rig.call('anthropic/cut')
  rig.provider.answer = sends(chat.text('Hi'), 'hang')
  const open = rig.open('openai-chat/m')
  await until(() => open.reply.text.includes('"Hi"'))

  const { stdout } = await calls()
  t.match(stdout, /^ID .*\n.*openai-chat\/m .*open: 1 frame so far\n.*interrupted \/ eof\n.*completed \/ stop\n$/)
  const all = jsonLines((await calls('--json')).stdout)
  t.match(all, [{ verdict: null }, { id: cut.id }, { id: whole.id }])
  t.strictSame(jsonLines((await calls('--failed', '--json')).stdout), [all[1]])

  t.match(await calls('cancel', `chatcmpl-${all[0].id}`), { code: 0, stdout: /is cancelled\n$/ })
  t.hasStrict(outcome(await open.done), { type: 'interrupted', reason: 'cancelled' })
  t.match(await calls('cancel', whole.id), { code: 0, stdout: /had already ended: completed/ })
  t.match(await calls('cancel', '../reload'), { code: 1, stderr: /^lastword: .*call/ })
})

t.test('a call that is cancelled between two targets, and so is still open, has not "already ended"', async (t) => {
  const call = { id: 'id', upstream: 'up', model: 'm', verdict: null, reason: null, evidence: {} }
  const port = await listen(
    t,
    createServer((_request, response) => response.end(JSON.stringify(call))),
  )
  t.match(await lastword(t, ['calls', 'cancel', 'id', '--url', `127.0.0.1:${port}`]).done, { stdout: /is cancelled/ })
})

t.test('a command that cannot use the daemon says why', async (t) => {
  const { url } = (await startRig(t, { env: { LASTWORD_TOKEN: 'secret' } })).daemon
  const stranger = `127.0.0.1:${await listen(
    t,
    createServer((_request, response) => response.end('<html>')),
  )}`
  const gone = (await startRig(t)).daemon
  await gone.interrupt()
  for (const { address, token, stderr } of [
    { address: url, stderr: /needs a token: set LASTWORD_TOKEN/ },
    { address: `${url}/v1/`, token: 'wrong', stderr: /does not accept the token/ },
    { address: url, token: 'two\nlines', stderr: /one line of printable ASCII/ },
    { address: gone.url, stderr: /no daemon answers at .*ECONNREFUSED/ },
    { address: stranger, stderr: /is not lastword's/ },
    { address: url.replace('//', '//me:hunter2@'), stderr: /^(?!.*hunter2).*take host:port or a URL/ },
  ]) {
    t.match(await lastword(t, ['calls', '--url', address], { env: { LASTWORD_TOKEN: token } }).done, {
      code: 1,
      stderr,
    })
  }
})

t.test('a port alone is not taken for an IP address', async (t) => {
  t.throws(() => new DaemonClient('5278'), /take host:port/)
})

t.test('reload applies a good file, names what needs a restart, and reports a bad file', async (t) => {
  const { cwd } = await project(t)
  const { url } = await listening(t, ['serve'], { cwd })
  const reload = (text) => {
    writeFileSync(join(cwd, 'lastword.yaml'), text)
    return lastword(t, ['reload', '--url', url]).done
  }
  t.match(await reload('models: {hi: demo/hello}\nhost: localhost'), { code: 0, stdout: /restart: host\n$/ })
  t.match(await reload('modles: {}'), { code: 1, stderr: /modles/ })
  t.equal(outcome(await send(url, { body: { model: 'hi', messages: HI } }).done).type, 'completed')
})
