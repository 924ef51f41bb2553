import t from 'tap'
import { call, completed, incomplete, testTable, VIOLATION } from '../../support/decoding.js'
import { chat as c, DONE } from '../../support/frames.js'

const END = c.finish() + DONE

testTable(t, 'openai-chat', [
  {
    name: 'interleaved calls',
    wire:
      c.call({ index: 0, id: 'a', name: 'f', args: '{"x"' }) +
      c.call({ index: 1, id: 'b', name: 'g' }) +
      c.call({ index: 0, id: '', name: '', args: ':1}' }) +
      END,
    verdict: completed([call('{"x":1}', { id: 'a' }), call('{}', { id: 'b' })], { reason: 'tool_calls' }),
  },
  {
    name: 'calls with neither id nor index',
    wire: c.call({ name: 'f', args: '{}' }) + c.call({ name: 'f', args: '{"x":1}' }) + END,
    verdict: completed([call('{}', { id: /^call_/ }), call('{"x":1}')]),
  },
  {
    name: 'parallel calls that share an id',
    wire:
      c.call({ index: 0, id: 'a', name: 'f', args: '{}' }) +
      c.call({ index: 1, id: 'a', name: 'f', args: '{' }) +
      c.call({ index: 1, id: 'a', args: '}' }) +
      END,
    verdict: completed([call('{}', { id: 'a' }), call('{}', { id: /^call_/ })]),
  },
  {
    name: 'a name on every fragment',
    wire:
      c.call({ index: 0, name: 'f', args: '{"a":' }) +
      c.call({ index: 0, name: 'f', args: '{}' }) +
      c.call({ index: 0, name: 'f', args: '}' }) +
      END,
    verdict: completed([call('{"a":{}}')]),
  },
  {
    name: 'a new id on every fragment',
    wire: c.call({ index: 0, id: 'a', name: 'f', args: '{' }) + c.call({ index: 0, id: 'b', args: '}' }) + END,
    verdict: completed([call('{}', { id: 'a' })]),
  },
  {
    name: 'a name that comes late',
    wire: c.call({ index: 0, id: 'a', args: '{' }) + c.call({ index: 0, name: 'f', args: '}' }) + END,
    verdict: completed([call('{}', { name: 'f' })]),
  },
  {
    name: 'a new index on every fragment',
    wire: c.call({ index: 0, id: 'a', name: 'f', args: '{' }) + c.call({ index: 1, args: '}' }) + END,
    verdict: completed([call('{}')]),
  },
  {
    name: 'arguments before their call, by index',
    wire:
      c.call({ index: 0, name: 'f' }) + c.call({ index: 1, args: '{"x":1}' }) + c.call({ index: 1, name: 'g' }) + END,
    verdict: VIOLATION,
  },
  {
    name: 'arguments before their call, by id',
    wire:
      c.call({ index: 0, id: 'a', name: 'f' }) +
      c.call({ index: 0, id: 'b', args: '{"x":1}' }) +
      c.call({ index: 0, id: 'b', name: 'g' }) +
      END,
    verdict: VIOLATION,
  },
  { name: 'a name that never comes', wire: c.call({ index: 0, id: 'a', args: '{}' }) + END, verdict: VIOLATION },
  {
    name: 'arguments that are no object',
    wire: c.call({ id: 'a', name: 'f', args: '[]' }) + END,
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: 'a call that ran out of tokens gets no {}',
    wire: c.call({ id: 'a', name: 'f' }) + c.finish('length'),
    verdict: incomplete('length', { content: [call('')] }),
  },

  {
    name: 'a negative index',
    wire: c.call({ index: -1, id: 'a', name: 'f', args: '{' }) + c.call({ index: -1, args: '}' }) + END,
    verdict: completed([call('{}')]),
  },
  { name: 'an index that is no integer', wire: c.call({ index: '0', id: 'a', name: 'f' }) + END, verdict: VIOLATION },
  {
    name: 'a blank name and id are absent',
    wire:
      c.call({ index: 0, id: 'a', name: 'f', args: '{' }) + c.call({ index: 0, id: ' ', name: ' ', args: '}' }) + END,
    verdict: completed([call('{}')]),
  },
  {
    name: 'arguments as an object keep their digits',
    wire: c.call({ id: 'a', name: 'f', args: 'X' }).replace('"X"', '{"n":9007199254740993}') + END,
    verdict: completed([call('{"n":9007199254740993}')]),
  },
  {
    name: 'an empty object before the arguments',
    wire: c.call({ id: 'a', name: 'f', args: {} }) + c.call({ args: '{"x":1}' }) + END,
    verdict: completed([call('{"x":1}')]),
  },
  {
    name: 'a name that comes after a stamped finish',
    wire:
      c.delta({ tool_calls: [{ index: 0, id: 'a' }] }, 'stop') +
      c.delta({ tool_calls: [{ index: 0, function: { name: 'f', arguments: '{}' } }] }, 'stop'),
    verdict: completed([call('{}')]),
  },
])
