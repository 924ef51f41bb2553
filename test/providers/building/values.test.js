import t from 'tap'
import { JsonSlice, RawJson } from '#built/providers/core/building/json-bytes'
import { AGENT, after, assistant, built, calling, HI, result, system } from '../../support/building.js'
import { wireOf } from '../../support/decoding.js'

const PROTOCOLS = ['openai-chat', 'openai-responses', 'anthropic', 'gemini']
const BIG = '9007199254740993'
const NULLS = {
  tools: [],
  tool_choice: null,
  max_tokens: null,
  temperature: null,
  stop: null,
  reasoning: null,
  extra: null,
}
const TURN = [
  { type: 'reasoning', deltas: ['SECRET'] },
  { type: 'tool_call', id: 'c', name: 'f', deltas: [`{"n":${BIG},"s":"$&"}`] },
]
const raw = (...args) => String(built(...args).body)

/** A request with `text(…)` wherever a reader may leave a string as a slice. */
const everywhere = (text) => ({
  ...AGENT,
  tools: [{ name: 'f', description: text('Looks'), parameters: { type: 'object', description: text('é') } }],
  messages: [
    system([
      { type: 'text', text: text('"One"') },
      { type: 'text', text: 'Two\\' },
    ]),
    {
      role: 'user',
      content: [
        { type: 'text', text: text(' '.repeat(600)) },
        { type: 'text', text: text(`${'\n'.repeat(600)}🌍`) },
        { type: 'image', url: text('data:image/jpg;base64,AAAA') },
      ],
    },
    calling('c', text('{"n":1}')),
    result('c', text('bad\n'), { is_error: true }),
    system(text('Three')),
    assistant(text('Sure, ')),
  ],
})
/** As PHP and Python write JSON: with slashes and all but ASCII escaped. */
const escapedSlice = (text) => {
  const source = JSON.stringify(text).slice(1, -1).replaceAll('/', '\\/')
  const escaped = source.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  return new JsonSlice(Buffer.from(escaped), 0, escaped.length)
}

for (const from of PROTOCOLS) {
  t.equal(raw(from, NULLS), raw(from, {}), `${from}: null means absent`)
  t.notMatch(raw(from, {}), /temperature|top_?p|tool|stop|think|null/i, `${from}: nothing is defaulted`)

  const plain = JSON.parse(raw(from, everywhere(String)))
  t.strictSame(JSON.parse(raw(from, everywhere(JsonSlice.from))), plain, `${from}: slices change nothing`)
  t.strictSame(JSON.parse(raw(from, everywhere(escapedSlice))), plain, `${from}: nor do their escapes`)

  const halves = raw(from, {
    messages: [HI, calling('c', '{"s":"\\uDC00"}'), result('c', 'cut \ud83d, whole 🌍, spelt \\ud83d')],
  })
  t.ok(halves.includes('cut \ufffd, whole 🌍, spelt \\\\ud83d'), `${from}: half a surrogate pair is replaced`)
  t.notMatch(halves, /[^\\]\\ud/i, `${from}: also in arguments`)

  const exact = {
    ...AGENT,
    tools: [{ name: 'f', parameters: { maximum: new RawJson(BIG) } }],
    extra: { id: new RawJson(BIG) },
  }
  t.equal(raw(from, exact).split(BIG).length, 3, `${from}: schemas and extra keep their digits`)

  const request = after(from, wireOf(from, TURN))
  const replayed = /SECRET|ZGVtby/
  t.notMatch(raw(from, request, { host: 'elsewhere.test' }), replayed, `${from}: replay stays with its host`)
  for (const to of PROTOCOLS) {
    const body = raw(to, request)
    t.match(body, /9007199254740993,\\?"s\\?":\\?"\$&/, `${from} to ${to}: arguments are kept`)
    t.equal(replayed.test(body), from === to, `${from} to ${to}: replay returns to its origin alone`)
  }
}

t.equal(JSON.stringify([JsonSlice.from('é'), new RawJson('{}')]), '["é",{}]', 'no placeholder is ever seen')
