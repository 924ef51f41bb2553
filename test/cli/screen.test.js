import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import t from 'tap'
import { lastword, MAIN, NEEDS_TERMINAL, project } from '../support/cli.js'
import { chat, DONE } from '../support/frames.js'

const CHAT = `"${process.execPath}" "${MAIN}" chat up/m Hi`

/** A folder whose upstream `up` answers with these deltas. A number is a silence, in milliseconds. */
async function answering(t, ...steps) {
  const { cwd, provider } = await project(t)
  const chunks = steps.map((step) =>
    typeof step === 'number' ? { waitMs: step, bytes: '' } : { bytes: chat.text(step) },
  )
  provider.answer = () => ({ chunks: [...chunks, { bytes: chat.finish() + DONE }] })
  return cwd
}

/** What a terminal is sent. */
async function onTerminal(cwd, command) {
  const env = { PATH: process.env.PATH }
  const { stdout } = await promisify(execFile)('script', ['-qec', command, '/dev/null'], { cwd, env })
  return stdout.replaceAll('\r\n', '\n')
}

const SPLIT_PAIRS = ['one\r\ntwo\r', '\n', '\ud83d', '\ude00', '\r']

t.jobs = 2

t.test('a pipe gets pairs whole that deltas have split', async (t) => {
  const { stdout } = await lastword(t, ['chat', 'up/m', 'Hi'], { cwd: await answering(t, ...SPLIT_PAIRS) }).done
  t.equal(stdout, SPLIT_PAIRS.join(''))
})

t.test('a terminal gets CRLF as a line end, and a lone CR spelled out', NEEDS_TERMINAL, async (t) => {
  t.match(await onTerminal(await answering(t, ...SPLIT_PAIRS), CHAT), /one\ntwo\n😀\\u000d\ncompleted/)
})

t.test('the verdict starts a line, also after a piped answer', NEEDS_TERMINAL, async (t) => {
  t.match(await onTerminal(await answering(t, 'Hi', 1000), `${CHAT} | cat`), /Hi\ncompleted/)
})

t.test('the waiting indicator never shares a line with the answer', NEEDS_TERMINAL, async (t) => {
  t.match(
    await onTerminal(await answering(t, 'a', 1500, 'b', 6500, 'c'), CHAT),
    /ab\n\[waiting, \d+ s\]\r.*c\ncompleted/s,
  )
})

t.test('a closed pipe ends chat quietly, with its capture written', async (t) => {
  const cwd = await answering(t, 'a', 5000, 'b')
  const run = lastword(t, ['chat', 'up/m', 'Hi', '--capture', 'calls.jsonl'], { cwd })
  run.child.stdout.destroy()
  t.match(await run.done, { code: 141, stderr: /^Capturing .*\n$/ })
  t.match(await lastword(t, ['inspect', 'calls.jsonl'], { cwd }).done, { stdout: /cancelled/ })

  const unheard = lastword(t, ['chat', 'demo/reasoning', 'Hi'])
  unheard.child.stderr.destroy()
  t.equal((await unheard.done).code, 141)
})
