import t from 'tap'
import { BROKEN, interrupted, testTable } from '../../support/decoding.js'
import { anthropic as a, chat as c, data } from '../../support/frames.js'

const START = a.start({ usage: { input_tokens: 15, cache_read_input_tokens: 5, output_tokens: 1 } })
const iterations = [
  { type: 'compaction', input_tokens: 100, cache_read_input_tokens: 1000, output_tokens: 50 },
  { type: 'message', input_tokens: 15, output_tokens: 7 },
]

testTable(t, 'anthropic', [
  {
    name: 'input counts that are all zero overwrite nothing',
    wire: START + a.end('end_turn', { input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 7 }),
    verdict: { usage: { input_tokens: 20, output_tokens: 7 } },
  },
  {
    name: 'one zero beside another input count does',
    wire: START + a.end('end_turn', { input_tokens: 0, cache_read_input_tokens: 30 }),
    verdict: { usage: { input_tokens: 30 } },
  },
  {
    name: 'a compaction is added',
    wire: START + a.end('end_turn', { output_tokens: 7, iterations }),
    verdict: { usage: { input_tokens: 1120, cache_read_tokens: 1005, output_tokens: 57 } },
  },
])

testTable(t, 'openai-chat', [
  {
    name: 'a closing zero keeps the details of the input',
    wire:
      c.usage({ prompt_tokens: 9, prompt_tokens_details: { cached_tokens: 4 } }) +
      c.finish() +
      c.usage({ prompt_tokens: 0, prompt_tokens_details: { cached_tokens: 0 }, completion_tokens: 2 }),
    verdict: { usage: { input_tokens: 9, cache_read_tokens: 4, output_tokens: 2 } },
  },
  {
    name: 'a first zero is a count',
    wire: c.finish() + c.usage({ prompt_tokens: 0, cost: null }),
    verdict: { usage: { input_tokens: 0 }, provider: { usage: { cost: null } } },
  },
  {
    name: "Moonshot's usage is inside the choice",
    wire: data({ choices: [{ finish_reason: 'stop', usage: { prompt_tokens: 9, cached_tokens: 4 } }] }),
    verdict: { usage: { input_tokens: 9, cache_read_tokens: 4 }, evidence: { accounting: true } },
  },
  {
    name: 'usage beside a stamp is not final',
    wire: data({ choices: [{ finish_reason: 'stop' }], usage: { prompt_tokens: 9 } }),
    verdict: interrupted({ evidence: { accounting: false } }),
    ending: BROKEN,
  },
])
