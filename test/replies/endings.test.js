import t from 'tap'
import { Fault } from '#built/providers/core/fault'
import { rejectionBody } from '#built/providers/replies'
import { BROKEN } from '../support/decoding.js'
import { anthropic as a, chat as c, DONE } from '../support/frames.js'
import { countingMemory, replyTo, startReply } from '../support/replying.js'
import { FORMATS, STREAMS, scenario } from '../support/upstream-streams.js'

const WORD_OF = {
  'openai-chat': (json) => json.choices[0].finish_reason,
  'openai-responses': (json) => json.incomplete_details.reason,
  anthropic: (json) => json.stop_reason,
  gemini: (json) => json.candidates[0].finishReason,
}

t.test("each way of stopping short has the route's word", async (t) => {
  const claude = (word) => ({ protocol: 'anthropic', wire: a.start() + a.text(0, 'Hi') + a.end(word) })
  for (const { protocol, wire, words } of [
    { ...claude('max_tokens'), words: 'length max_output_tokens max_tokens MAX_TOKENS' },
    { ...claude('refusal'), words: 'content_filter max_output_tokens refusal MAX_TOKENS' },
    { ...claude('pause_turn'), words: 'length max_output_tokens pause_turn MAX_TOKENS' },
    { ...claude('bored'), words: 'length max_output_tokens max_tokens MAX_TOKENS' },
    {
      protocol: 'openai-chat',
      wire: c.text('Hi') + c.finish('content_filter') + DONE,
      words: 'content_filter content_filter refusal SAFETY',
    },
  ]) {
    const wordOn = (api) => WORD_OF[api](replyTo(api, protocol, wire, { stream: false, passedThrough: false }).json)
    t.equal(FORMATS.map(wordOn).join(' '), words)
  }
})

t.test("an error in a stream has the route's shape, and the provider's code if there is one", async (t) => {
  const message = /^lastword: call ID to the upstream "up" (failed|was interrupted)/
  const last = (api, wire) => replyTo(api, 'openai-chat', c.text('Hi') + wire).frames.slice(-2)
  const overloaded = 'data: {"error":{"code":"busy","message":"Try later"}}\n\n'
  t.match(last('openai-chat', '')[1], {
    error: { type: 'interrupted', code: 'eof', message },
    lastword: { reason: 'eof' },
  })
  t.match(last('openai-chat', overloaded)[1], { error: { type: 'failed', code: 'busy', message: /Try later/ } })
  t.match(last('anthropic', '')[1], { type: 'error', error: { type: 'api_error', message } })
  t.match(last('anthropic', overloaded)[1], { error: { type: 'busy' } })
  const error = { code: 'server_error', message }
  t.match(last('openai-responses', '')[1], { type: 'response.failed', error, response: { status: 'failed', error } })
  t.match(last('openai-responses', overloaded)[1], { response: { error: { code: 'busy' } } })
  t.match(last('gemini', ''), [{ error: { code: 424, message } }, message])
})

for (const api of FORMATS) {
  t.test(`${api}: statuses`, async (t) => {
    const refused = (status, headers, protocol = 'openai-chat') =>
      startReply(api)
        .target(protocol)
        .answer(status, { 'content-type': 'application/json', ...headers })
        .push('{"error":{"message":"No","odd":1}}')
        .end()
    const retry = ({ status, headers }) => [status, headers?.['x-should-retry'], headers?.['retry-after']]
    t.strictSame(retry(refused(429, { 'retry-after': '7' })), [429, undefined, '7'])
    t.strictSame(retry(refused(504)), [504, 'false', undefined], 'a timeout may have been billed')
    t.strictSame(retry(refused(307)), [502, undefined, undefined], 'a redirect is not passed on')
    t.strictSame(retry(startReply(api).target(api).end(BROKEN)), [502, undefined, undefined], 'never sent')
    t.strictSame(retry(replyTo(api, api, '', { stream: false })), [424, 'false', undefined])
    t.match(refused(200), { status: 200, text: /lastword: call ID/ }, 'possibly billed, so inside a 200')
    t.equal(refused(400, {}, api).json.error.odd, api === 'openai-chat' ? undefined : 1, 'a body is passed through')

    const late = startReply(api).target(api)
    late.heartbeat()
    t.match(late.answer(429, {}).end(), { status: 200, text: /failed \(http\)/ }, 'after a heartbeat')
  })

  t.test(
    `${api}: a malformed call is an error, and so is a call at the limit where agents would end in silence`,
    async (t) => {
      const malformed = c.call({ id: 'c', name: 'look', args: '{' }) + c.finish('tool_calls') + DONE
      t.match(replyTo(api, 'openai-chat', malformed, { stream: false }), { status: 424, text: /malformed_tool_call/ })
      const { status, text } = replyTo(api, api, scenario(api, 'call-at-limit'), { stream: false })
      t.equal(status, api === 'openai-chat' || api === 'gemini' ? 424 : 200)
      t.notMatch(text, /look/)
    },
  )

  t.test(`${api}: stream_tool_calls sends calls at once, and still holds the finish`, async (t) => {
    for (const protocol of FORMATS) {
      const { before, text } = replyTo(api, protocol, scenario(protocol, 'cut'), { holdsCalls: false })
      // Gemini's calls are sent whole, and Chat does not say when one has ended.
      if (api !== 'gemini' || protocol !== 'openai-chat') t.match(before, /look/, protocol)
      t.match(text, /lastword: call ID/)
    }
  })
}

t.test('held frames count against the memory budget', async (t) => {
  const { text, call } = STREAMS.anthropic
  const memory = countingMemory(100_000, new Fault('limit', 'No memory'))
  const pings = Array.from({ length: 1000 }, () => ': ping\n\n')
  t.equal(replyTo('anthropic', 'anthropic', [...text, ...pings], { memory }).verdict.reason, 'eof', 'forwarded')
  const held = replyTo('anthropic', 'anthropic', [...text, ...call, ...pings], { memory })
  t.equal(held.verdict.reason, 'limit')
  t.notMatch(held.text, /look/)
})

t.test('the copy of the text that a Responses stream repeats counts too', async (t) => {
  const charged = (api) => {
    const memory = countingMemory(1e6)
    replyTo(api, 'openai-chat', c.text('x'.repeat(1000)), { memory })
    return memory.bytes
  }
  t.equal(charged('openai-responses') - charged('anthropic'), 1000)
})

t.test("a rejection has the route's shape", async (t) => {
  const body = (api, status) => rejectionBody(api, status, 'code', 'Why')
  t.strictSame(body('openai-responses', 400), {
    error: { type: 'invalid_request_error', code: 'code', message: 'Why', param: null },
  })
  t.strictSame(body('anthropic', 401), { type: 'error', error: { type: 'authentication_error', message: 'Why' } })
  t.strictSame(body('gemini', 503), { error: { code: 503, message: 'Why', status: 'UNAVAILABLE' } })
})
