// Usage, after a build: node dist/examples/client.js [MODEL] [PROMPT]
import type { Request } from 'lastword'
import { call, report } from './call.js'

const [model = 'demo/hello', content = 'Hi'] = process.argv.slice(2)
const request: Request = { model, messages: [{ role: 'user', content }] }

report(await call(request, (text) => process.stdout.write(text)))
