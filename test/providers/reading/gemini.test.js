import { BIG, calling, carrierOf, checkRows, declared, FORM, PNG, result, user } from '../../support/compiling.js'

const asks = (...parts) => ({ role: 'user', parts })
const model = (...parts) => ({ role: 'model', parts })
const call = (name, more) => ({ functionCall: { name, ...more } })
const answer = (name, response, more) => ({ functionResponse: { name, response, ...more } })
const HI = asks({ text: 'Hi' })
const UPPER = { type: 'OBJECT', properties: { city: { type: 'STRING' } } }
const tools = [{ functionDeclarations: ['a', 'b', 'c'].map((name) => ({ name, parameters: UPPER })) }]
const allowing = (...allowedFunctionNames) => ({
  tools,
  toolConfig: { functionCallingConfig: { mode: 'ANY', allowedFunctionNames } },
})
const thinking = (thinkingConfig) => ({ generationConfig: { thinkingConfig } })
const SIGNED = carrierOf('anthropic', [
  { type: 'reasoning', text: 'Hm', data: { signature: 'SIGNED' } },
  { type: 'tool_call', id: 'toolu_1', name: 'a' },
])

checkRows('gemini', { contents: [HI] }, [
  {
    name: 'no summary is asked for without includeThoughts',
    to: 'openai-responses',
    body: { generationConfig: { thinkingConfig: { thinkingLevel: 'LOW' } } },
    sent: { reasoning: { effort: 'low' } },
  },
  {
    name: 'settings',
    body: {
      systemInstruction: { parts: [{ text: 'Rules' }] },
      generationConfig: {
        maxOutputTokens: 9,
        topP: 0.5,
        stopSequences: ['END'],
        seed: 3,
        candidateCount: 1,
        responseModalities: ['TEXT'],
      },
    },
    sent: {
      messages: [{ role: 'system', content: 'Rules' }, user('Hi')],
      max_tokens: 9,
      top_p: 0.5,
      stop: ['END'],
      seed: 3,
    },
  },
  {
    name: 'snake_case, and an object for a list',
    body: {
      system_instruction: { parts: { text: 'Rules' } },
      generation_config: { max_output_tokens: 9, thinking_config: { thinking_level: 'LOW' } },
      tools: { function_declarations: [{ name: 'a', parameters_json_schema: FORM }] },
      contents: [
        { parts: { text: 'Hi' } },
        model({ function_call: { name: 'a', args: { snake_key: 1 } } }),
        asks({ function_response: { name: 'a', response: { snake_key: 2 } } }),
      ],
    },
    sent: {
      max_tokens: 9,
      reasoning_effort: 'low',
      tools: [declared('a')],
      messages: [
        { role: 'system', content: 'Rules' },
        user('Hi'),
        calling(null, { id: 'gemini_call_0', name: 'a', args: '{"snake_key":1}' }),
        result('gemini_call_0', '{"snake_key":2}'),
      ],
    },
  },
  {
    name: 'a thinking budget',
    to: 'anthropic',
    facts: { thinking: 'budget' },
    body: thinking({ thinkingBudget: 2000 }),
    holds: ['"budget_tokens":2000'],
  },
  { name: 'thinking that is off', body: thinking({ thinkingBudget: 0 }), sent: { reasoning_effort: 'none' } },
  {
    name: 'thinking that is up to the model',
    body: thinking({ thinkingBudget: -1 }),
    sent: { reasoning_effort: undefined },
  },
  {
    name: 'JSON mode',
    body: { generationConfig: { responseMimeType: 'application/json' } },
    sent: { response_format: { type: 'json_object' } },
  },
  {
    name: "Gemini CLI's upper-case JSON Schema",
    body: { generationConfig: { responseJsonSchema: UPPER } },
    holds: [JSON.stringify(FORM)],
  },
  {
    name: "OpenAPI's forms become JSON Schema, and the caller's names and values stay",
    body: {
      tools: [
        {
          functionDeclarations: [
            {
              name: 'a',
              parameters: {
                type: 'OBJECT',
                property_ordering: ['type'],
                properties: {
                  type: { type: 'STRING', nullable: true, format: 'enum', enum: ['UP'] },
                  my_list: {
                    type: 'ARRAY',
                    min_items: '1',
                    items: { any_of: [{ type: 'INTEGER', enum: ['1'] }] },
                    default: [{ type: 'KEPT' }],
                  },
                },
              },
            },
          ],
        },
      ],
    },
    sent: {
      tools: [
        declared('a', {
          parameters: {
            type: 'object',
            properties: {
              type: { type: ['string', 'null'], enum: ['UP', null] },
              my_list: {
                type: 'array',
                minItems: 1,
                items: { anyOf: [{ type: 'integer', enum: [1] }] },
                default: [{ type: 'KEPT' }],
              },
            },
          },
        }),
      ],
    },
  },
  {
    name: 'one allowed function is forced',
    body: allowing('b'),
    sent: { tool_choice: { type: 'function', function: { name: 'b' } } },
  },
  {
    name: 'several are the only ones offered',
    body: allowing('a', 'c'),
    sent: { tools: [declared('a'), declared('c')], tool_choice: 'required' },
  },
  {
    name: 'results find their calls by id, else by name and order',
    body: {
      contents: [
        HI,
        model(call('a', { args: { id: 'BIG' } }), call('b', { id: 'own' }), call('a')),
        asks(
          answer('b', { error: 'no' }, { id: 'own' }),
          answer('a', { id: 'BIG' }),
          answer('a', { name: 'a', content: 'ok' }),
          { text: 'Go on' },
        ),
      ],
    },
    sent: {
      messages: [
        user('Hi'),
        calling(
          null,
          { id: 'gemini_call_0', name: 'a', args: `{"id":${BIG}}` },
          { id: 'own', name: 'b' },
          { id: 'gemini_call_1', name: 'a' },
        ),
        result('gemini_call_0', `{"id":${BIG}}`),
        result('own', 'Error: no'),
        result('gemini_call_1', 'ok'),
        user('Go on'),
      ],
    },
  },
  {
    name: 'the chunks of an answer are joined, with the spaces between them',
    to: 'anthropic',
    body: {
      contents: [
        HI,
        model({ text: 'Hm', thought: true }),
        model({ text: 'One' }),
        model({ text: ' ' }, { executableCode: { code: '1' } }, { text: 'two' }),
        HI,
      ],
    },
    holds: ['"One two"'],
    lacks: ['Hm'],
  },
  {
    name: 'a call that is flagged as a thought is still a call',
    body: { contents: [HI, model({ ...call('a'), thought: true }), asks(answer('a', { output: 'ok' }))] },
    holds: ['"tool_calls"'],
  },
  {
    name: 'an image in a result',
    to: 'anthropic',
    body: {
      contents: [
        HI,
        model(call('a')),
        asks(answer('a', {}, { parts: [{ inlineData: { mimeType: 'image/png', data: PNG } }] })),
      ],
    },
    holds: [`"media_type":"image/png","data":"${PNG}"`],
  },
  {
    name: 'URL-safe base64',
    body: { contents: [asks({ inlineData: { mimeType: 'image/jpeg', data: '_9j_-w' } })] },
    holds: ['data:image/jpeg;base64,/9j/+w=='],
  },
  {
    name: 'a signature returns to its origin, also from a client that drops thoughts and ids',
    to: 'anthropic',
    body: { contents: [HI, model({ ...call('a'), thoughtSignature: SIGNED }), asks(answer('a', { output: 'ok' }))] },
    holds: ['"thinking":"Hm","signature":"SIGNED"'],
    lacks: [SIGNED],
  },
  {
    name: 'hosted tools and unknown settings are named',
    to: 'openai-responses',
    body: {
      tools: [{ googleSearch: {} }],
      safetySettings: [{}],
      generationConfig: { topK: 64, mediaResolution: 'LOW' },
    },
    leftOut: ['safetySettings', 'generationConfig.mediaResolution', 'googleSearch', 'generationConfig.topK'],
  },
  {
    name: 'an unknown part',
    body: { contents: [asks({ hologram: {} })] },
    refused: /^contents\[0\].parts\[0\].hologram/,
  },
  { name: 'an unknown role', body: { contents: [{ role: 'robot', parts: [] }] }, refused: /^contents\[0\].role/ },
  { name: 'cached content', body: { cached_content: 'cachedContents/1' }, refused: /^cachedContent/ },
  { name: 'several candidates', body: { generationConfig: { candidateCount: 2 } }, refused: /candidateCount/ },
  {
    name: 'speech alone',
    body: { generationConfig: { responseModalities: ['AUDIO'] } },
    refused: /responseModalities/,
  },
  {
    name: 'a result without its call',
    body: { contents: [asks(answer('a', {}))] },
    refused: /^contents\[0\].parts\[0\].functionResponse answers no/,
  },
  {
    name: 'a call without its result',
    body: { contents: [HI, model({ text: 'Hm' }), model(call('a'))] },
    refused: /^contents\[2\].parts\[0\] is a tool call without/,
  },
  {
    name: "JSON without a schema is asked for in words too, or OpenAI's JSON mode refuses",
    body: { contents: [{ parts: [{ text: 'Hi' }] }], generationConfig: { responseMimeType: 'application/json' } },
    sent: { messages: [{ role: 'system', content: 'Answer in JSON.' }, user('Hi')] },
  },
  {
    name: "an enum's format leaves no trace",
    to: 'anthropic',
    body: { generationConfig: { responseSchema: { type: 'STRING', format: 'enum', enum: ['a'] } } },
    sent: { output_config: { format: { type: 'json_schema', schema: { type: 'string', enum: ['a'] } } } },
  },
])
