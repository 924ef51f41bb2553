import t from 'tap'
import { startDemo } from '#built/server/demo/server'
import { send } from '../support/rig.js'

const demo = await startDemo()
t.teardown(() => demo.close())

const KEY = { authorization: `Bearer ${demo.key}` }
const ROWS = [
  { name: 'a bearer key', headers: KEY, status: 200 },
  { name: "Anthropic's header", headers: { 'x-api-key': demo.key }, status: 200 },
  { name: "Google's header", headers: { 'x-goog-api-key': demo.key }, status: 200 },
  { name: 'no key', status: 401 },
  { name: 'another key', headers: { 'x-api-key': '0'.repeat(demo.key.length) }, status: 401 },
  { name: 'a web page, even with the key', headers: { ...KEY, origin: demo.url }, status: 403 },
  { name: 'a large body', headers: KEY, padding: 3 << 20, status: 200 },
]

for (const { name, headers, padding = 0, status } of ROWS) {
  t.test(name, async (t) => {
    const body = { model: 'hello', padding: 'x'.repeat(padding) }
    t.equal((await send(demo.url, { path: '/v1/chat/completions', headers, body }).done).status, status)
  })
}
