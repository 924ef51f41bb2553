import { readFile } from 'node:fs/promises'
import type { FastifyInstance } from 'fastify'

/** The build bundles browser/ into this folder. */
const ASSETS = new URL('dist/page/', import.meta.resolve('lastword/package.json'))

const FILES = [
  { path: '/', name: 'index.html', type: 'text/html; charset=utf-8' },
  { path: '/page.js', name: 'page.js', type: 'text/javascript; charset=utf-8' },
  { path: '/page.css', name: 'page.css', type: 'text/css; charset=utf-8' },
  { path: '/icon.svg', name: 'icon.svg', type: 'image/svg+xml' },
]

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With these two the browser refuses to parse any string as HTML, so a model's name can only ever be text.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
]

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
}

/** The page that shows the calls. Its files hold no data, so they need no token. */
export function addPageRoutes(app: FastifyInstance): void {
  for (const { path, name, type } of FILES) {
    app.get(path, { config: { public: true } }, async (_request, reply) => {
      const content = await readFile(new URL(name, ASSETS))
      return reply.headers(HEADERS).type(type).send(content)
    })
  }
}
