import t from 'tap'
import { BROKEN, failed, interrupted, read, testTable } from '../../support/decoding.js'
import { chat as c, data, responses as r } from '../../support/frames.js'

const NOW = 1e12
const STREAM = { 'content-type': 'text/event-stream' }
const JSON_TYPE = { 'content-type': 'application/json' }

const ERRORS = [
  {
    name: 'a string code comes first',
    body: { error: { code: 'a', status: 'b', type: 'c' } },
    failure: { provider_code: 'a' },
  },
  { name: 'then the status', body: [{ error: { code: 429, status: 'b' } }], failure: { provider_code: 'b' } },
  { name: 'then a number', body: { error: { code: 429 } }, failure: { provider_code: '429' } },
  {
    name: "AWS's code is a header",
    body: { Message: 'Slow' },
    headers: { 'x-amzn-errortype': 'Throttling:urn' },
    failure: { provider_code: 'Throttling', detail: /Slow/ },
  },
  {
    name: 'a message that is an object',
    body: { message: { detail: [{ msg: 'too long' }] } },
    failure: { detail: /too long/ },
  },
  {
    name: 'a message beside an error that is a string',
    body: { error: 'Bad', message: 'cause' },
    failure: { detail: /Bad cause/ },
  },
  { name: 'an unknown shape', body: { base_resp: { status_msg: 'No credit' } }, failure: { detail: /No credit/ } },
  {
    name: "OpenRouter's cause",
    body: { error: { message: 'Bad', metadata: { raw: 'cause' } } },
    failure: { detail: /Bad cause/ },
  },
  {
    name: "Anthropic's spend cap",
    body: { error: { message: 'Bad', details: { error_code: 'cap' } } },
    failure: { detail: /Bad cap/ },
  },
  {
    name: 'a page, on one line',
    body: '<h1>\r\n\x1b[0mBusy',
    failure: { detail: 'The upstream answered 429. <h1> [0mBusy', provider_code: null },
  },
  {
    name: 'a broken error body',
    body: '{"err',
    headers: { 'retry-after': '1.5' },
    ending: BROKEN,
    failure: { retry_after_ms: 1500 },
  },
  {
    name: 'a key at the edge of the detail',
    body: `${'x'.repeat(478)} sk-0123456789 and more`,
    secrets: ['sk-0123456789'],
    failure: { detail: /^(?!.*sk-).{512}$/ },
  },
]

const exhausted = (name, reset) => ({ [name]: '0', [name.replace('remaining', 'reset')]: reset })
const WAITS = [
  { name: 'retry-after-ms comes first', headers: { 'retry-after': '1', 'retry-after-ms': '20' }, ms: 20 },
  { name: 'a date', headers: { 'retry-after': new Date(NOW + 3000).toUTCString() }, ms: 3000 },
  { name: 'a wait that makes no sense', headers: { 'retry-after': '-5' }, ms: null },
  { name: "Gemini's delay", body: { error: { details: [{}, { retryDelay: '45.8s' }] } }, ms: 45800 },
  { name: "Codex's reset time", body: { error: { resets_at: NOW / 1000 + 60 } }, ms: 60000 },
  { name: 'a wait in words', body: { error: { message: 'Please try again in 1m2.5s. Visit' } }, ms: 62500 },
  { name: 'a wait in seconds, in words', body: { error: { message: 'Please retry after 6 seconds.' } }, ms: 6000 },
  { name: 'words that name no unit that is known', body: { error: { message: 'Try again in 5 minutes' } }, ms: null },
  {
    name: 'the longest of the exhausted limits',
    headers: {
      ...exhausted('x-ratelimit-remaining-requests', '6m0s'),
      ...exhausted('x-ratelimit-remaining-tokens', '20ms'),
    },
    ms: 360000,
  },
  {
    name: 'a limit that is not exhausted',
    headers: { 'x-ratelimit-remaining-tokens': '5', 'x-ratelimit-reset-tokens': '1s' },
    ms: null,
  },
  {
    name: "Anthropic's reset time",
    headers: exhausted('anthropic-ratelimit-tokens-remaining', new Date(NOW + 9000).toISOString()),
    ms: 9000,
  },
  {
    name: "OpenRouter's headers inside the error",
    body: { error: { metadata: { headers: { 'X-RateLimit-Remaining': '0', 'X-RateLimit-Reset': `${NOW + 7}` } } } },
    ms: 7,
  },
  {
    name: "a subscription's window",
    headers: { 'x-codex-primary-used-percent': '100', 'x-codex-primary-reset-at': `${NOW / 1000 + 5}` },
    ms: 5000,
  },
]

const httpRow = ({ body = {}, failure, ms, headers = {}, ...row }) => ({
  ...row,
  wire: typeof body === 'string' ? body : JSON.stringify(body),
  verdict: failed('http', { failure: { http_status: 429, ...(failure ?? { retry_after_ms: ms }) } }),
  status: 429,
  headers,
})

testTable(t, 'openai-chat', [
  ...[...ERRORS, ...WAITS].map(httpRow),
  {
    name: 'a wait in the headers of a stream',
    wire: data({ error: 'Busy' }),
    headers: { ...STREAM, 'retry-after': '2' },
    verdict: failed('provider', { failure: { retry_after_ms: 2000, detail: /Busy/ } }),
  },
  {
    name: 'JSON instead of a stream is quoted',
    wire: '{"status_msg":"No credit"}',
    headers: JSON_TYPE,
    verdict: failed('protocol', {
      evidence: { layer: 'sse' },
      failure: { detail: /application\/json.*base_url.*No credit/ },
    }),
  },
  {
    name: 'an error instead of a stream has its code',
    wire: '{"error":{"code":"x"}}',
    headers: JSON_TYPE,
    verdict: failed('protocol', { failure: { provider_code: 'x' } }),
  },
  {
    name: 'a refusal instead of a stream is not quoted',
    wire: '{"message":{"refusal":"No way"}}',
    headers: JSON_TYPE,
    verdict: failed('protocol', { failure: { detail: /^(?!.*No way)/ } }),
  },
  { name: 'a stream without a content type', wire: c.finish(), headers: {}, verdict: failed('protocol'), ending: null },
  {
    name: 'a cut names its upstream',
    wire: c.text('Hi'),
    verdict: interrupted({ upstream: 'up', model: 'm', failovers: [], failure: { detail: /upstream "up"/ } }),
  },
])

testTable(t, 'openai-responses', [
  {
    name: 'a reset time in a failed response',
    wire: r.end('failed', { error: { resets_at: NOW / 1000 + 60 } }),
    verdict: failed('provider', { failure: { retry_after_ms: 60000 } }),
  },
  {
    name: "Codex's request id",
    wire: r.end(),
    headers: { ...STREAM, 'x-oai-request-id': 'req' },
    verdict: { provider: { request_id: 'req' } },
  },
])

testTable(t, 'openai-responses', [
  {
    name: 'a failed response that repeats its error at the top level keeps its usage',
    wire: data({ type: 'response.failed', error: { code: 'busy' }, response: { usage: { output_tokens: 90 } } }),
    verdict: failed('provider', { failure: { provider_code: 'busy' }, usage: { output_tokens: 90 } }),
  },
])

testTable(t, 'openai-chat', [
  {
    name: 'a key that is echoed as the request id',
    wire: '{}',
    status: 401,
    headers: { 'x-request-id': 'req-sk-0123456789' },
    secrets: ['sk-0123456789'],
    verdict: failed('http', { provider: { request_id: 'req-[redacted]' } }),
  },
])

const ERROR_FIELD = 'error: {"type":"server_error","message":"No room"}\n\n'
testTable(t, 'openai-chat', [
  {
    name: "an older llama.cpp's error field explains the cut",
    wire: c.text('Hi') + ERROR_FIELD,
    verdict: interrupted({ failure: { provider_code: 'server_error', detail: /No room/ } }),
  },
  {
    name: 'and no finish after it is believed',
    wire: c.text('Hi') + ERROR_FIELD + c.finish(),
    verdict: failed('provider'),
  },
])

t.test('a message that is closed again and again reaches the answer limit', async (t) => {
  const parts = [0, 1, 2].map((content_index) => r.on('output_text.delta', 0, { content_index, delta: 'x' })).join('')
  const closing = (times) => parts + r.done(0, r.message([])).repeat(times) + r.end()
  const reasonOf = (wire) => read('openai-responses', wire, { limits: { answerBytes: 20_000 } }).reason
  t.strictSame([closing(2), closing(100)].map(reasonOf), ['stop', 'limit'])
})
