import t from 'tap'
import { chat, data } from '../support/frames.js'
import { BROKEN, failed, read, testTable } from '../support/reading.js'

const NOW = 1e12
const http = (body, failure, headers = {}, more) => [
  typeof body === 'string' ? body : JSON.stringify(body),
  failed('http', { failure: { http_status: 429, ...failure } }),
  { status: 429, headers, ...more },
]

testTable(t, 'openai-chat', {
  'a string code comes first': http({ error: { code: 'a', status: 'b', type: 'c' } }, { provider_code: 'a' }),
  'then the status': http([{ error: { code: 429, status: 'b' } }], { provider_code: 'b' }),
  'then a number': http({ error: { code: 429 } }, { provider_code: '429' }),
  'a message that is an object': http({ message: { detail: [{ msg: 'too long' }] } }, { detail: /too long/ }),
  "OpenRouter's cause": http({ error: { message: 'Bad', metadata: { raw: 'cause' } } }, { detail: /Bad cause/ }),
  'a page, on one line': http('<h1>\r\n\x1b[0mBusy', {
    detail: 'The upstream answered 429. <h1> [0mBusy',
    provider_code: null,
  }),
  'a broken error body': http('{"err', { retry_after_ms: 1500 }, { 'retry-after': '1.5' }, { ending: BROKEN }),
  'retry-after-ms comes first': http({}, { retry_after_ms: 20 }, { 'retry-after': '1', 'retry-after-ms': '20' }),
  'a date': http({}, { retry_after_ms: 3000 }, { 'retry-after': new Date(NOW + 3000).toUTCString() }),
  'a delay that makes no sense': http({}, { retry_after_ms: null }, { 'retry-after': '-5' }),
  "Gemini's delay": http({ error: { details: [{}, { retryDelay: '45.8s' }] } }, { retry_after_ms: 45800 }),
  "Codex's reset time": http({ error: { resets_at: NOW / 1000 + 60 } }, { retry_after_ms: 60000 }),
  'a key at the edge of the detail': http(
    `${'x'.repeat(478)} sk-0123456789 and more`,
    { detail: /^(?!.*sk-).{512}$/ },
    {},
    { secrets: ['sk-0123456789'] },
  ),
  'JSON instead of a stream': [
    '{}',
    failed('protocol', { evidence: { layer: 'sse' } }),
    { headers: { 'content-type': 'application/json' } },
  ],
  'no content type': [chat.finish(), failed('protocol'), { headers: {} }],
})

const limits = { frameBytes: 1000, answerBytes: 5000 }
const LIMITED = {
  'an endless frame': ['data: ', 'x'.repeat(1000)],
  'endless small deltas': chat.text('x').repeat(6000),
  'endless empty parts': chat.delta({ executed_tools: [{}] }).repeat(100),
  'endless replay data': chat.delta({ reasoning_details: [{ type: 'reasoning.encrypted', data: 'x' }] }).repeat(200),
  'endless usage': Array.from({ length: 3000 }, (_, key) => chat.usage({ [key]: 'x'.repeat(900) })),
  'arguments that must be parsed again and again': chat.call({ name: 'f', args: '{}{}' }).repeat(100),
  'endless nameless calls': Array.from({ length: 100 }, (_, id) => chat.call({ id: `c${id}` })),
}
for (const [name, chunks] of Object.entries(LIMITED)) {
  t.hasStrict(
    read('openai-chat', chunks, { limits, ending: null }),
    failed('limit', { evidence: { layer: null } }),
    name,
  )
}

const endless = read('openai-chat', Array(20).fill('x'.repeat(1e5)), { status: 500, ending: null })
t.hasStrict(endless, failed('http', { evidence: { bytes: 2 ** 20, body: 'open' } }), 'an endless error body')

const deep = data({ choices: [], usage: { x: 'X' } }).replace('"X"', `${'['.repeat(1e5)}${']'.repeat(1e5)}`)
t.match(read('openai-chat', deep + chat.finish()), failed('protocol', { failure: { detail: /1000 levels/ } }))
