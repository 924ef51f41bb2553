import t from 'tap'
import { CallerRequest } from '#built/providers/compile'
import { requestOf } from '../../support/compiling.js'

const nested = (levels) => `{"model":"m","a":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`
const wide = (count) => `{"model":"m","a":[${'[],'.repeat(count - 5)}[]]}`

const REFUSED = [
  { name: 'a model in capitals alone', body: '{"Model":"a"}', message: /Model must be spelt model/ },
  { name: 'an empty body', body: '', message: /not JSON: expected a value/ },
  { name: 'a cut body', body: '{"model":"m', message: /expected a closing quote after its last byte/ },
  { name: 'a trailing comma', body: '{"model":"m",}', message: /expected a key in double quotes at byte 13/ },
  { name: 'a raw line break', body: '{"model":"a\nb"}', message: /control character at byte 11/ },
  { name: 'a Windows path', body: '{"a":"C:\\Users"}', message: /a valid escape at byte 8/ },
  { name: 'two values', body: '{"model":"m"}{}', message: /expected the end/ },
  { name: 'a list', body: '[{"model":"m"}]', message: /must be an object/ },
  { name: 'Latin-1', body: Buffer.from('{"model":"é"}', 'latin1'), message: /not UTF-8/ },
  { name: 'UTF-16', body: Buffer.from('\ufeff{}', 'utf16le'), message: /UTF-16/ },
  { name: '201 levels', body: nested(201), message: /200 levels/ },
  { name: 'more than a million containers', body: wide(1_000_001), message: /more than 1000000 keys/ },
  { name: 'no model', body: '{"a":{"model":"m"}}', message: /model is required/ },
  { name: 'a model that is no string', body: '{"model":7}', message: /model must be/ },
  { name: 'a model with a line break', body: '{"model":"a\\nb"}', message: /model must be/ },
  { name: 'a second model', body: '{"model":"a","model":"b"}', message: /more than once/ },
  { name: 'a second model in escapes', body: '{"model":"a","\\u006dodel":"b"}', message: /more than once/ },
  { name: 'a second model in capitals', body: '{"model":"a","Model":"b"}', message: /more than once/ },
  { name: 'a stream that is no boolean', body: '{"model":"m","stream":"yes"}', message: /stream must be/ },
]

for (const { name, body, message } of REFUSED) {
  t.throws(() => requestOf('anthropic', body), { code: 'invalid_request', message }, name)
}

const READ = [
  { name: 'a BOM and white space', body: '\ufeff\r\n{ "model" : "m" }\r\n', stream: false },
  { name: 'escapes in the model and its key', body: '{"\\u006dodel":"\\u006d","stream":true}', stream: true },
  { name: '200 levels', body: nested(200), stream: false },
  { name: 'a million containers', body: wide(1_000_000), stream: false },
  { name: 'the native API streams by default', api: 'native', body: '{"model":"m","stream":null}', stream: true },
  { name: 'Chat does not', api: 'openai-chat', body: '{"model":"m"}', stream: false },
]

for (const { name, api = 'anthropic', body, stream } of READ) {
  t.hasStrict(requestOf(api, body).summary, { model: 'm', stream, references: [] }, name)
}

t.test('a body in shared memory, at an odd offset', async (t) => {
  const body = Buffer.from(new SharedArrayBuffer(16), 3)
  body.write('{"model":"m"}')
  t.equal(new CallerRequest({ api: 'native', body, headers: {} }).summary.model, 'm')
})
