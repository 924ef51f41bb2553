import { copyFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv2020 } from 'ajv/dist/2020.js'
import openapiTypes, { astToString } from 'openapi-typescript'
import t from 'tap'
import ts from 'typescript'
import { scratch, send, startRig } from '../support/rig.js'

const rig = await startRig(t, { config: { models: { smart: ['gemini/rate-limit', 'anthropic/tool'] } } })
const document = JSON.parse((await rig.get('/openapi.json')).text)

t.test('a client compiles against the generated types', async (t) => {
  const folder = scratch(t)
  const client = join(folder, 'client.ts')
  writeFileSync(join(folder, 'api.ts'), astToString(await openapiTypes(structuredClone(document))))
  copyFileSync(new URL('../fixtures/openapi-client.ts', import.meta.url), client)
  const program = ts.createProgram([client], { strict: true, noEmit: true, types: [], lib: ['lib.es2022.d.ts'] })
  const problems = ts
    .getPreEmitDiagnostics(program)
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))
  t.strictSame(problems, [])
})

t.test('real replies fit the schemas, also with a field from a later release', async (t) => {
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, 'api')
  const misfits = (name, values) => values.filter((value) => !ajv.validate(`api#/components/schemas/${name}`, value))
  const calls = await Promise.all(
    ['smart', 'anthropic/cut', 'anthropic/error', 'anthropic/length'].map((model) => rig.call(model)),
  )
  const events = calls.flatMap((call) => call.events)
  const grown = JSON.parse(JSON.stringify(events).replace(/(?<!\\)\{"/g, '{"later":1,"'))
  t.strictSame(misfits('Event', [...events, ...grown]), [])
  t.strictSame(misfits('CallSummary', JSON.parse((await rig.get('/v1/calls')).text).calls), [])
  t.equal(misfits('Request', [{ model: 'm', messages: [{ role: 'user', content: 'Hi' }], later: 1 }]).length, 1)
})

t.test('every operation in the document is served', async (t) => {
  const [{ id }] = (await rig.call('anthropic/hello')).events
  for (const [template, operations] of Object.entries(document.paths)) {
    const path = template.replace('{id}', id).replace('{model}', 'smart')
    for (const method of Object.keys(operations)) {
      const { status } = await send(rig.daemon.url, { method, path, body: method === 'post' ? '[]' : undefined }).done
      t.ok(status === 200 || status === 400, `${method} ${template}: ${status}`)
    }
  }
})
