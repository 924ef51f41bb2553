import t from 'tap'
import { redact, SecretMask } from '#built/providers/core/redact'

const KEY = 'made/up+key=0123456789&"end"'
const each = (spell) => [...KEY].map((char) => spell(char.charCodeAt(0))).join('')

const ECHOES = [
  { name: 'plain', echo: KEY },
  { name: 'URL-encoded', echo: encodeURIComponent(KEY) },
  { name: 'URL-encoded in lower case', echo: encodeURIComponent(KEY).toLowerCase() },
  { name: 'URL-encoded twice', echo: encodeURIComponent(encodeURIComponent(KEY)) },
  { name: 'with its plus read as a space', echo: KEY.replace('+', ' ') },
  { name: 'JSON-escaped', echo: JSON.stringify(KEY).slice(1, -1).replace('/', '\\/') },
  { name: 'JSON-escaped twice', echo: JSON.stringify(JSON.stringify(KEY).slice(1, -1)).slice(1, -1) },
  { name: 'in unicode escapes', echo: each((code) => `\\u${code.toString(16).padStart(4, '0')}`) },
  { name: 'in HTML entities', echo: each((code) => `&#${code};`) },
  { name: 'in base64', echo: Buffer.from(KEY).toString('base64') },
  { name: 'cut short', echo: KEY.slice(0, 15) },
  { name: 'encoded and cut short', echo: encodeURIComponent(KEY.slice(0, 15)) },
  { name: 'without its start', echo: KEY.slice(5) },
]

for (const { name, echo } of ECHOES) {
  const around = (middle) => `100%25 \\/ (${middle})\nand (${middle})`
  t.equal(redact(around(echo), [KEY]), around('[redacted]'), name)

  const bytes = Buffer.from(around(echo))
  const splits = [...bytes.keys()].map((at) => [bytes.subarray(0, at), bytes.subarray(at)])
  const masked = [[...bytes].map((byte) => Buffer.of(byte)), ...splits].map((chunks) => {
    const mask = new SecretMask([KEY])
    return Buffer.concat([...chunks.map((chunk) => mask.push(chunk)), mask.rest()]).toString()
  })
  t.strictSame([...new Set(masked)], [around('*'.repeat(echo.length))], `${name}, masked at every split`)
}

t.equal(redact('made of 0123', [KEY, '']), 'made of 0123', 'a few letters of a key are not the key')
t.equal(redact('a pin', ['pin']), 'a [redacted]', 'a short key')
t.equal(`${new SecretMask([KEY]).push(Buffer.from('data: 1\n\n'))}`, 'data: 1\n\n', 'a whole line is not held back')

t.test('an ordinary word is not taken for a piece of a key', async (t) => {
  for (const { secret, text } of [
    { secret: 'response-automation', text: '{"type":"response.completed"}' },
    { secret: 'sk-no-key-required', text: 'A model is required.' },
    { secret: 'https://team.example', text: 'See https://docs.example/errors' },
  ]) {
    t.equal(redact(text, [secret]), text, secret)
    t.equal(redact(secret, [secret]), '[redacted]', 'the whole is still redacted')
  }
  t.equal(redact('Bad key sk-local-k…', ['sk-local-key-one']), 'Bad key [redacted]…', 'more than a word is a piece')
})
