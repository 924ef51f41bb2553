// The last step of the build. It replaces dist/cli/main.js with a bundle, which starts in a third of the time that
// some 700 modules take, and bundles the page.
import { hash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv } from 'ajv'
import standalone from 'ajv/dist/standalone/index.js'
import { build } from 'esbuild'

/** Every start loads these. The other dependencies are loaded from node_modules by those who use them. */
const BUNDLED = ['@sinclair/typebox', 'ajv', 'commander', 'fastify', 'pino', 'undici']
/** Fastify loads these for routes with schemas and for `inject`, and lastword has neither. */
const UNUSED = ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request']
/** Between them, these modules import every one that makes a validator. */
const VALIDATING = ['config/file', 'providers/compile', 'providers/replies', 'server/observe/capture/format']
const PAGE = 'server/http/page/browser'

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

/** A module like providers/core/schema/compile-schema.ts, which finds generated code by its schema's digest. */
async function generatedValidators() {
  for (const name of VALIDATING) await import(`./dist/${name}.js`)
  const { AJV_OPTIONS, SCHEMAS } = await import('./dist/providers/core/schema/compile-schema.js')
  const entries = SCHEMAS.map((schema) => {
    const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true } })
    const code = standalone(ajv, ajv.compile(schema)).replaceAll('module.exports', 'made.validate')
    return `'${hash('sha1', JSON.stringify(schema))}'(made) { ${code}; return made.validate }`
  })
  return `import { hash } from 'node:crypto'
    const GENERATED = { ${entries.join(',\n')} }
    export const declareSchema = (schema) => () => GENERATED[hash('sha1', JSON.stringify(schema))]({})`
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

const contents = await generatedValidators()
rmSync('dist/bundle', { recursive: true, force: true })
const { metafile } = await build({
  entryPoints: { 'cli/main': 'cli/main.ts', 'bundle/compile-worker': 'server/calls/compile-worker.ts' },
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
  plugins: [
    {
      name: 'generated validators',
      setup: ({ onLoad }) => onLoad({ filter: /compile-schema\.ts$/ }, () => ({ contents })),
    },
  ],
})
writeFileSync('dist/bundle/LICENSES.txt', licences(metafile.inputs))

await build({
  entryPoints: ['page.ts', 'page.css', 'index.html', 'icon.svg'].map((file) => join(PAGE, file)),
  outdir: 'dist/page',
  bundle: true,
  format: 'esm',
  loader: { '.html': 'copy', '.svg': 'copy' },
})
