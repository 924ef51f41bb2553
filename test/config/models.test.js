import t from 'tap'
import { targetsOf } from '#built/config/models'
import { resolveSettings } from '#built/config/settings'

const upstreams = { openai: { protocol: 'openai-chat', base_url: 'http://127.0.0.1:1' } }
const resolve = (models) => resolveSettings({ upstreams, models }, { env: {}, folder: '.' })

t.test('a name is exact, then <upstream>/<model>, then the longest pattern, then bare', async (t) => {
  const settings = resolve({
    smart: ['demo/hello', 'openai/gpt'],
    'openai/old': 'openai/new',
    'c*': 'demo/*',
    'claude-*-latest': 'openai/v*-*',
    'open*': 'demo/never',
  })
  for (const { name, targets } of [
    { name: 'smart', targets: ['demo/hello', 'openai/gpt'] },
    { name: 'openai/old', targets: ['openai/new'] },
    { name: 'openai/a/b', targets: ['openai/a/b'] },
    { name: 'claude-$&-latest', targets: ['openai/v$&-$&'] },
    { name: 'claude-latest', targets: ['demo/laude-latest'] },
    { name: 'corp/model', targets: ['demo/orp/model'] },
    { name: 'c', targets: ['openai/c'] },
    { name: 'toString', targets: ['openai/toString'] },
  ]) {
    t.strictSame(targetsOf(name, settings, 'openai'), targets, name)
  }
  t.throws(() => targetsOf('antropic/claude', settings, 'openai'), { code: 'unknown_upstream' }, 'a typo goes nowhere')
  t.throws(() => targetsOf('gpt', settings, 'gemini'), /GEMINI_API_KEY/)
  t.throws(() => targetsOf('gpt', settings, undefined), { code: 'invalid_request' })
})

t.test('a mistake in a named model is named', async (t) => {
  for (const { models, message } of [
    { models: { a: 'gpt' }, message: /models.a: the target "gpt" must have the form/ },
    { models: { a: 'demo/m, openai/m' }, message: /several targets in one/ },
    { models: { a: ['demo/m - openai/m'] }, message: /several targets in one/ },
    { models: { a: 'nowhere/m' }, message: /no upstream "nowhere"/ },
    { models: { a: 'demo/*' }, message: /has a \*, but the name has none/ },
    { models: { '*-*': 'demo/m' }, message: /only one \*/ },
    { models: { a: ['demo/m', 'demo/m'] }, message: /listed twice/ },
  ]) {
    t.throws(() => resolve(models), message)
  }
})
