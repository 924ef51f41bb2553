// The floor: a relay that parses nothing.
import { createServer } from 'node:http'
import { Pool } from 'undici'

const [port, upstream = ''] = process.argv.slice(2)
const pool = new Pool(upstream, { headersTimeout: 0, bodyTimeout: 0 })

createServer((request, response) => {
  const chunks: Buffer[] = []
  request.on('data', (chunk) => chunks.push(chunk))
  request.on('end', () => {
    pool.dispatch(
      { method: 'POST', path: request.url ?? '/', body: Buffer.concat(chunks.splice(0)) },
      {
        onRequestStart() {},
        onResponseStart: (_, status) => response.writeHead(status, { 'content-type': 'text/event-stream' }),
        onResponseData: (_, chunk) => response.write(chunk),
        onResponseEnd: () => response.end(),
        onResponseError: () => response.destroy(),
      },
    )
  })
}).listen(Number(port))
