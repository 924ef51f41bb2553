import t from 'tap'
import { CHROMIUM, launchBrowser } from '../support/browser.js'
import { chat } from '../support/frames.js'
import { outcome, sends, startProvider, startRig, until } from '../support/rig.js'

const HTML = '<img src=x onerror="document.title=1"><b>bold</b>'
const NEEDS_BROWSER = { skip: !CHROMIUM && 'needs chromium on PATH' }

const browser = CHROMIUM && (await launchBrowser())
t.teardown(() => browser?.close())

/** Opens the page. The test fails if the page throws, or asks any other origin for anything. */
async function visit(t, { daemon }, options) {
  const page = await browser.newPage(options)
  page.on('pageerror', (error) => t.error(error))
  page.on('request', (request) => request.url().startsWith(daemon.url) || t.fail(`fetched ${request.url()}`))
  t.teardown(() => page.close())
  await page.goto(daemon.url)
  return page
}

/** The text of a table's cells, once it has `count` rows. */
async function rowsOf(page, id, count) {
  const rows = page.locator(`#${id} tbody tr`)
  await until(async () => (await rows.count()) === count, `${count} rows in #${id}`)
  return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)))
}

t.test('the page needs no token, holds no data, and has a strict policy', async (t) => {
  const rig = await startRig(t, { env: { LASTWORD_TOKEN: 'secret' } })
  for (const path of ['/', '/page.js', '/page.css', '/icon.svg']) {
    const { status, headers } = await rig.get(path)
    t.equal(status, 200, path)
    t.match(headers['content-security-policy'], /^default-src 'none';.* frame-ancestors 'none'/)
    t.notMatch(headers['content-security-policy'], /unsafe|\*/)
  }
})

t.test('with no calls it offers the demo, whose calls then appear', NEEDS_BROWSER, async (t) => {
  const page = await visit(t, await startRig(t))
  await page.getByRole('heading', { name: 'No calls yet' }).waitFor()
  await page.getByRole('button', { name: 'A cut stream' }).click()
  t.match(await rowsOf(page, 'ended', 1), [['interrupted', 'demo/cut', 'default', 'eof']])

  await page.getByRole('button', { name: 'demo/cut' }).click()
  const detail = await page.getByRole('dialog').innerText()
  t.match(detail, /bill twice\?\s+Yes/)
  t.match(detail, /Frame\s+Cut inside a frame.*Terminal\s+The provider never said.*Body\s+.*ended cleanly/s)
})

t.test('open calls come longest silence first, and the keyboard cancels one', NEEDS_BROWSER, async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = sends(chat.text('Hi'), 'hang')
  const first = rig.open('openai-chat/first')
  await until(() => first.reply.text.includes('"Hi"'))
  const page = await visit(t, rig)
  await page.getByRole('button', { name: 'openai-chat/first', exact: true }).focus()
  await page.keyboard.press('Tab')

  rig.open('openai-chat/second')
  t.match(await rowsOf(page, 'open', 2), [{ 1: 'openai-chat/first' }, { 1: 'openai-chat/second' }])
  await page.keyboard.press('Enter')
  t.hasStrict(outcome(await first.done), { type: 'interrupted', reason: 'cancelled' }, 'the focus outlived an update')
  t.match(await rowsOf(page, 'open', 1), [{ 1: 'openai-chat/second' }])
})

t.test('filters, totals and failovers', NEEDS_BROWSER, async (t) => {
  const rig = await startRig(t, { config: { models: { smart: ['anthropic/rate-limit', 'gemini/hello'] } } })
  const calls = [await rig.call('smart'), await rig.call('gemini/length'), await rig.call('anthropic/rate-limit')]
  const page = await visit(t, rig)
  t.match(await rowsOf(page, 'ended', 3), [['failed'], ['incomplete'], ['completed']], 'the last to end is first')
  t.strictSame(await rowsOf(page, 'verdicts', 2), [
    ['anthropic', '0', '0', '1', '0'],
    ['gemini', '1', '1', '0', '0'],
  ])
  const sum = (field) => String(calls.reduce((total, { usage }) => total + usage[field], 0))
  t.strictSame(await rowsOf(page, 'tokens', 1), [['default', '3', sum('input_tokens'), sum('output_tokens')]])

  await page.locator('#upstream').selectOption('gemini')
  await page.locator('#verdict').selectOption('completed')
  t.match(await rowsOf(page, 'ended', 1), [{ 1: 'gemini/hello', 3: 'stop, after 1 failover' }])
  await page.getByRole('button', { name: 'gemini/hello' }).click()
  t.match(await page.getByRole('dialog').innerText(), /Try 1\s+anthropic\/rate-limit \(HTTP 429/)
})

t.test('a model name that is HTML stays text, and a long one fits a phone', NEEDS_BROWSER, async (t) => {
  const provider = await startProvider(t)
  const rig = await startRig(t, { provider })
  const model = `openai-chat/${HTML}${'m'.repeat(100)}`
  provider.answer = sends(chat.text('Hi'))
  await rig.call(model)
  provider.answer = sends(chat.text('Hi'), 'hang')
  rig.open(model)
  const page = await visit(t, rig, { viewport: { width: 360, height: 700 } })
  for (const table of ['open', 'ended']) t.equal((await rowsOf(page, table, 1))[0][1], model)
  await page.locator('#ended .detail').click()
  t.equal(await page.locator('#detail-title').textContent(), model)
  t.equal(await page.locator('main img, main b, dialog img, dialog b').count(), 0)
  t.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360)
})

t.test('a long name leaves every total in view on a phone', NEEDS_BROWSER, async (t) => {
  const rig = await startRig(t)
  await rig.call('demo-responses/cut')
  const page = await visit(t, rig, { viewport: { width: 375, height: 700 } })
  await rowsOf(page, 'verdicts', 1)
  t.equal(
    await page.locator('#verdicts').evaluate(({ parentElement: panel }) => panel.scrollWidth - panel.clientWidth),
    0,
  )
})

t.test('it asks for the token, and forgets it', NEEDS_BROWSER, async (t) => {
  const rig = await startRig(t, { env: { LASTWORD_TOKEN: 'secret' } })
  await rig.call('demo/hello', {}, { headers: { authorization: 'Bearer secret' } })
  const page = await visit(t, rig)
  const enter = async (token) => {
    await page.locator('#token').fill(token)
    await page.keyboard.press('Enter')
  }
  await enter('wrong')
  t.match(await page.getByRole('alert').innerText(), /does not accept this token/)
  await enter('secret')
  t.match(await rowsOf(page, 'ended', 1), [['completed']])
  t.equal(page.url(), `${rig.daemon.url}/`, 'the token is in no URL')
  await page.getByRole('button', { name: 'Forget the token' }).click()
  t.strictSame(await rowsOf(page, 'ended', 0), [])
})

t.test('of 2,000 calls only the first rows are drawn', NEEDS_BROWSER, async (t) => {
  const rig = await startRig(t)
  await rig.call('demo/hello')
  const [ended] = JSON.parse((await rig.get('/v1/calls')).text).calls
  const calls = Array.from({ length: 2000 }, (_, i) => ({ ...ended, id: `${i}`, verdict: i % 2 ? null : 'completed' }))
  const page = await visit(t, rig)
  await page.route('**/v1/calls', (route) => route.fulfill({ json: { calls } }))
  await rowsOf(page, 'open', 15)
  t.match(await rowsOf(page, 'verdicts', 1), [['demo', '1,000']], 'the totals count them all')
  await page.locator('#ended-more').click()
  await rowsOf(page, 'ended', 115)
  t.match(await page.locator('#ended-more').innerText(), /885 not shown/)
})

t.test('it says so when the daemon is gone', NEEDS_BROWSER, async (t) => {
  const rig = await startRig(t)
  const page = await visit(t, rig)
  await page.getByText('Live').waitFor()
  await rig.daemon.interrupt()
  await page.locator('[data-state=stale]').waitFor()
  t.match(await page.getByRole('status').innerText(), /does not answer/)
})
