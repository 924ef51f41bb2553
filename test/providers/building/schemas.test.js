import t from 'tap'
import { AGENT, CHAT_ROUTE, SCHEMA, testBodies } from '../../support/building.js'

const toolWith = (parameters, strict) => ({ tools: [{ name: 'f', parameters, strict }] })
const holding = (n) => ({ ...SCHEMA, properties: { n } })
const NOT_STRICT = {
  uniqueItems: { type: 'array', items: { type: 'string' }, uniqueItems: true },
  uri: { type: 'string', format: 'uri' },
  lookahead: { type: 'string', pattern: '^(?!\\.).+$' },
  'no items': { type: 'array' },
  siblings: { $ref: '#', description: 'N' },
}

testBodies(t, 'anthropic', [
  {
    name: 'variants at the root of a tool',
    request: toolWith({
      oneOf: [{ $ref: '#/$defs/a' }, { properties: { kind: { const: 'b' } } }],
      $defs: { a: { properties: { kind: { const: 'a' }, x: {} } } },
    }),
    sent: {
      tools: [
        {
          input_schema: {
            type: 'object',
            oneOf: undefined,
            description: /oneOf/,
            properties: { kind: { anyOf: [{ const: 'a' }, { const: 'b' }] }, x: {} },
          },
        },
      ],
    },
  },
  {
    name: 'allOf keeps what is required',
    request: toolWith({ allOf: [SCHEMA, { properties: { x: {} }, required: ['x'] }] }),
    sent: { tools: [{ input_schema: { allOf: undefined, required: ['n', 'x'] } }] },
  },
  {
    name: "an answer's schema is closed, and its bounds are described",
    request: {
      output_schema: {
        type: 'object',
        properties: {
          minimum: {
            type: 'array',
            minItems: 2,
            items: { type: 'object', properties: { n: { type: 'integer', description: 'N', maximum: 9 } } },
          },
        },
      },
    },
    sent: {
      output_config: {
        format: {
          schema: {
            additionalProperties: false,
            properties: {
              minimum: {
                minItems: undefined,
                items: {
                  additionalProperties: false,
                  properties: { n: { maximum: undefined, description: 'N\n\nMust satisfy: {"maximum":9}' } },
                },
              },
            },
          },
        },
      },
    },
  },
  {
    name: 'a map is not emptied',
    request: { output_schema: { type: 'object', additionalProperties: { type: 'string' } } },
    sent: { output_config: { format: { schema: { additionalProperties: { type: 'string' } } } } },
  },
  {
    name: 'a strict tool is closed',
    request: toolWith({ type: 'object', properties: {} }, true),
    sent: { tools: [{ input_schema: { additionalProperties: false } }] },
  },
  ...Object.entries(NOT_STRICT).map(([name, n]) => ({
    name: `not strict: ${name}`,
    protocol: 'openai-responses',
    request: { output_schema: holding(n) },
    sent: { text: { format: { strict: false, schema: holding(n) } } },
  })),
  {
    name: 'a strict tool loses the keyword',
    protocol: 'openai-responses',
    request: toolWith(holding(NOT_STRICT.uri), true),
    sent: { tools: [{ strict: true, parameters: { properties: { n: { format: undefined, description: /uri/ } } } }] },
  },
  {
    name: "a reference's siblings",
    protocol: 'openai-responses',
    request: toolWith(holding(NOT_STRICT.siblings), true),
    sent: {
      tools: [{ strict: true, parameters: { properties: { n: { description: 'N', anyOf: [{ $ref: '#' }] } } } }],
    },
  },
  {
    name: "an agent's strict tool with an optional value",
    protocol: 'openai-responses',
    request: { ...AGENT, ...toolWith({ ...SCHEMA, required: [] }, true) },
    sent: { tools: [{ strict: false }] },
    leftOut: ['tools.strict'],
  },
  {
    name: "a caller's name and strictness",
    protocol: 'openai-chat',
    request: { ...CHAT_ROUTE, output_schema: SCHEMA, output_format: { name: 'form', strict: false } },
    sent: { response_format: { json_schema: { name: 'form', strict: false } } },
  },
  {
    name: 'an enum that may be null',
    request: { output_schema: holding({ type: ['string', 'null'], enum: ['a', null] }) },
    sent: { output_config: { format: { schema: { properties: { n: { type: undefined, enum: ['a', null] } } } } } },
  },
  {
    name: 'a pattern that looks ahead',
    request: toolWith(holding(NOT_STRICT.lookahead), true),
    sent: { tools: [{ input_schema: { properties: { n: { pattern: undefined, description: /pattern/ } } } }] },
  },
  {
    name: 'a plain pattern',
    request: toolWith(holding({ type: 'string', pattern: '^(?:a|b)$' }), true),
    sent: { tools: [{ input_schema: { properties: { n: { pattern: '^(?:a|b)$' } } } }] },
  },
  { name: 'Claude gets no strict: false', request: toolWith(SCHEMA, false), sent: { tools: [{ strict: undefined }] } },
  ...[
    { name: 'as many strict tools as Claude takes', count: 20, strict: true },
    { name: 'one more', count: 21 },
    { name: 'as many unions as Claude takes', count: 16, schema: holding({ type: ['string', 'null'] }), strict: true },
    { name: 'one union more', count: 17, schema: holding({ anyOf: [{ type: 'string' }, { type: 'null' }] }) },
    { name: 'a strict tool on Bedrock', count: 1, dialect: 'bedrock-anthropic' },
  ].map(({ count, schema = SCHEMA, strict, ...row }) => ({
    ...row,
    request: {
      ...AGENT,
      tools: Array.from({ length: count }, (_, at) => ({ name: `f${at}`, parameters: schema, strict: true })),
    },
    sent: { tools: Array(count).fill({ strict }) },
    leftOut: strict ? [] : ['tools.strict'],
  })),
])
