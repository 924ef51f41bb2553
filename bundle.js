// The last step of the build. It replaces dist/cli/main.js with a bundle, which starts in a third of the time that
// some 700 modules take, and bundles the page.
import { hash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv } from 'ajv'
import standalone from 'ajv/dist/standalone/index.js'
import { build } from 'esbuild'

/** Every start loads these. The other dependencies are loaded from node_modules by those who use them. */
const BUNDLED = ['@sinclair/typebox', 'ajv', 'commander', 'fastify', 'pino', 'undici', 'yaml']
/** Fastify loads these for routes with schemas and for `inject`, and lastword has neither. */
const UNUSED = ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request']
/** Between them, these modules import every one that makes a validator. */
const VALIDATING = ['config/file', 'providers/compile', 'providers/replies', 'server/observe/capture/format']
const PAGE = 'server/http/page/browser'

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

/** undici's index also loads its fetch, caches, mocks and WebSockets, which is a tenth of the start. */
const UNDICI = `
  import api from 'undici/lib/api/index.js'
  import Dispatcher from 'undici/lib/dispatcher/dispatcher.js'
  Object.assign(Dispatcher.prototype, api)
  export { default as buildConnector } from 'undici/lib/core/connect.js'
  export { default as Client } from 'undici/lib/dispatcher/client.js'
  export { default as EnvHttpProxyAgent } from 'undici/lib/dispatcher/env-http-proxy-agent.js'
  export { default as Pool } from 'undici/lib/dispatcher/pool.js'`

/** Takes the place of providers/core/schema/compile-schema.ts. A schema's digest names the file with its code. */
const GENERATED_VALIDATORS = `
  import { hash } from 'node:crypto'
  import { createRequire } from 'node:module'
  const load = createRequire(import.meta.url)
  export const declareSchema = (schema) => () => load('./validator-' + hash('sha1', JSON.stringify(schema)) + '.cjs')`

async function writeValidators() {
  for (const name of VALIDATING) await import(`./dist/${name}.js`)
  const { AJV_OPTIONS, SCHEMAS, withUnionsApart } = await import('./dist/providers/core/schema/compile-schema.js')
  for (const schema of SCHEMAS) {
    const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true } })
    await build({
      stdin: { contents: standalone(ajv, ajv.compile(withUnionsApart(schema))), resolveDir: '.' },
      outfile: `dist/bundle/validator-${hash('sha1', JSON.stringify(schema))}.cjs`,
      bundle: true,
      minify: true,
      platform: 'node',
    })
  }
}

function replacing(filter, contents) {
  return { name: String(filter), setup: ({ onLoad }) => onLoad({ filter }, () => ({ contents })) }
}

/** The licences of the packages whose code is in the bundle. */
function licences(inputs) {
  const folders = new Set(
    Object.keys(inputs).flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  )
  const texts = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
    const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file))
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`
  })
  return texts.join(`\n${'-'.repeat(80)}\n`)
}

rmSync('dist/bundle', { recursive: true, force: true })
await writeValidators()
const { metafile } = await build({
  entryPoints: {
    'cli/main': 'cli/main.ts',
    'bundle/compile-worker': 'server/calls/compile-worker.ts',
    'bundle/demo-worker': 'server/demo/demo-worker.ts',
  },
  outdir: 'dist',
  chunkNames: 'bundle/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  metafile: true,
  external: [...Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)), ...UNUSED],
  // The CommonJS packages in the bundle call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'\nconst require = requireFrom(import.meta.url)",
  },
  plugins: [replacing(/compile-schema\.ts$/, GENERATED_VALIDATORS), replacing(/undici[\\/]index\.js$/, UNDICI)],
})
writeFileSync('dist/bundle/LICENSES.txt', licences(metafile.inputs))

await build({
  entryPoints: ['page.ts', 'page.css', 'index.html', 'icon.svg'].map((file) => join(PAGE, file)),
  outdir: 'dist/page',
  bundle: true,
  format: 'esm',
  loader: { '.html': 'copy', '.svg': 'copy' },
})
