import { execFileSync } from 'node:child_process'
import t from 'tap'
import { jsonLines, lastword, listening, project } from '../support/cli.js'
import { chat } from '../support/frames.js'
import { HI, outcome, send, sends, until } from '../support/rig.js'

t.jobs = 2

t.test("serve: the banner's curl line works, and two signals stop it", async (t) => {
  const { cwd, provider } = await project(t)
  const env = { LASTWORD_TOKEN: 'open-sesame' }
  const daemon = await listening(t, ['serve'], { cwd, env })
  t.notMatch(daemon.stderr, /open-sesame/)
  const curl = `${/curl .*/.exec(daemon.stderr)[0]} -s`
  t.match(execFileSync('sh', ['-c', curl], { env: { ...env, PATH: process.env.PATH } }).toString(), /event: completed/)

  const busy = await lastword(t, ['serve', '--port', new URL(daemon.url).port]).done
  t.match(busy, { code: 1, stderr: /^lastword: cannot listen .* in use.*\n$/ })

  provider.answer = sends(chat.text('Hi'), 'hang')
  const { reply, done } = send(daemon.url, {
    body: { model: 'up/m', messages: HI },
    headers: { authorization: 'Bearer open-sesame' },
  })
  await until(() => reply.text.includes('"Hi"'))
  await until(() => daemon.child.kill('SIGTERM') && reply.text.includes('shutdown'))
  t.hasStrict(outcome(await done), { type: 'interrupted', reason: 'shutdown' })
  await daemon.done
  t.strictSame(
    jsonLines(daemon.stdout).flatMap(({ verdict }) => verdict ?? []),
    ['completed', 'interrupted'],
  )
})

t.test('serve: a log reader that stalls delays no call, and loses no line at exit', async (t) => {
  const { cwd, provider } = await project(t)
  provider.answer = sends(chat.text('Hi'))
  const daemon = await listening(t, ['serve'], { cwd })
  daemon.child.stdout.pause()
  const body = { model: `up/${'m'.repeat(500)}`, messages: HI }
  for (let i = 0; i < 30; i++) await Promise.all(Array.from({ length: 20 }, () => send(daemon.url, { body }).done))
  daemon.child.kill('SIGTERM')
  setTimeout(() => daemon.child.stdout.resume(), 300)
  await daemon.done
  t.equal(jsonLines(daemon.stdout).filter(({ msg }) => msg === 'call').length, 600)
})
