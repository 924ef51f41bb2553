import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { startRig } from '../support/rig.js'

const CHAT = 'openai-chat/m'

t.test('an upstream that is down or silent hides no other models', async (t) => {
  const rig = await startRig(t, { config: { models: { smart: CHAT, 'gpt-*': CHAT } } })
  rig.provider.answer = (request) => {
    if (request.headers['x-api-key']) return undefined
    return request.headers['x-goog-api-key'] ? jsonReply(500, {}) : jsonReply(200, [{ id: 'a/b' }])
  }
  const ids = JSON.parse((await rig.get('/v1/models')).text).data.map(({ id }) => id)
  t.strictSame(
    ids.filter((id) => !id.startsWith('demo/')),
    ['smart', 'openai-chat/a/b', 'openai-responses/a/b'],
  )
  t.strictSame(
    rig.logs.map(({ upstream }) => upstream),
    ['gemini', 'anthropic'],
    'and no local server was dialled',
  )
  for (const { id, status } of [
    { id: 'openai-chat/a/b', status: 200 },
    { id: 'openai-chat%2Fa%2Fb', status: 200 },
    { id: 'openai-chat/other', status: 404 },
    { id: 'smart', status: 200 },
  ]) {
    t.equal((await rig.get(`/v1/models/${id}`)).status, status, id)
  }
})
