import t from 'tap'
import { lastword } from '../support/cli.js'

t.jobs = 2

t.test('every command has help with an example', async (t) => {
  for (const command of ['serve', 'run', 'check', 'chat', 'calls', 'reload', 'inspect', 'fake']) {
    t.match(await lastword(t, [command, '--help']).done, {
      code: 0,
      stdout: new RegExp(`Examples:\n.*lastword ${command}`),
    })
  }
})

t.test('check names where a key comes from, never the key', async (t) => {
  const { stdout, code } = await lastword(t, ['check'], { env: { GROQ_API_KEY: 'gsk-secret' } }).done
  t.equal(code, 0)
  t.match(stdout, /groq +openai-chat +https:\/\/api.groq.com\/openai\/v1 +\$GROQ_API_KEY/)
  t.notMatch(stdout, /gsk-secret/)
  t.match(await lastword(t, ['check', '-c', 'missing.yaml']).done, {
    code: 1,
    stderr: /^lastword: missing.yaml: ENOENT.*\n$/,
  })
})
