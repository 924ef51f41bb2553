import { createReadStream } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { CaptureReader } from '#built/server/observe/capture/reader'
import { jsonLines, lastword } from '../support/cli.js'
import { chat } from '../support/frames.js'
import { scratch, startRig } from '../support/rig.js'

const inspect = (t, args, input) => lastword(t, ['inspect', '-', ...args], { input }).done

t.jobs = 2

t.test('inspect works out the protocol of a raw body', async (t) => {
  const capture = join(scratch(t), 'calls.jsonl')
  const rig = await startRig(t, { config: { capture } })
  const demos = ['demo', 'demo-responses', 'demo-anthropic', 'demo-gemini', 'demo-converse']
  await Promise.all(demos.map((demo) => rig.call(`${demo}/hello`)))
  await rig.daemon.drain()
  t.plan(demos.length * 2)
  for await (const { request, chunks } of new CaptureReader(createReadStream(capture)).exchanges()) {
    const { protocol } = request.target
    const body = Buffer.concat(chunks.map(({ bytes }) => bytes))
    t.match(await inspect(t, [], body), {
      code: 0,
      stdout: new RegExp(`raw ${protocol} body.*clean end is assumed`, 's'),
    })
    const cut = await inspect(t, ['--json', '-p', protocol], body.subarray(0, 30))
    t.match(jsonLines(cut.stdout).at(-1), { type: 'interrupted', evidence: { pending_bytes: 30 } })
  }
})

t.test('flags say what a raw body cannot', async (t) => {
  const usage = 'data: {"choices":[],"usage":{"prompt_tokens":1,"completion_tokens":5}}\n\n'
  const five = chat.text('Hi') + chat.finish('stop') + usage
  for (const { args, input, ...expected } of [
    { args: [], input: 'data: {}\n\n', code: 1, stderr: /--protocol: .*bedrock-converse/ },
    { args: ['--dialect', 'together'], input: chat.text('Hi') + chat.finish('eos'), code: 0 },
    { args: ['--max-tokens', '6'], input: five, code: 0 },
    { args: ['--max-tokens', '5'], input: five, code: 2, stdout: /incomplete \/ length/ },
  ]) {
    t.match(await inspect(t, args, input), expected, args.join(' '))
  }
})

t.test('inspect says so when curl has saved JSON instead of a stream', async (t) => {
  for (const body of ['{"error":{"message":"Bad key"}}', '[{\n  "error": {}\n}]']) {
    t.match(await inspect(t, [], body), { code: 1, stderr: /this is JSON, not an event stream/ })
    t.match(await inspect(t, ['-p', 'gemini'], body), { stdout: /Note: It starts as JSON/ })
  }
})
