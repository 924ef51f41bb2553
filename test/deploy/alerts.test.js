import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { findProgram } from '../support/programs.js'
import { startRig } from '../support/rig.js'

const FOLDER = fileURLToPath(new URL('../../deploy/prometheus/', import.meta.url))
const promtool = findProgram('promtool')

t.test('the alert rules use only series that a new daemon has', async (t) => {
  const { text } = await (await startRig(t)).get('/metrics')
  const names = new Set(readFileSync(`${FOLDER}alerts.yaml`, 'utf8').match(/lastword_\w+/g))
  for (const name of names) t.match(text, new RegExp(`^${name}[{ ]`, 'm'), name)
})

t.test('promtool accepts the rules, their tests and the metrics', promtool.needed, async (t) => {
  const { text } = await (await startRig(t)).get('/metrics')
  for (const { command, input } of [
    { command: 'check rules alerts.yaml' },
    { command: 'test rules alerts.test.yaml' },
    { command: 'check metrics', input: text },
  ]) {
    const { status, stderr } = spawnSync(promtool.path, command.split(' '), { cwd: FOLDER, input, encoding: 'utf8' })
    t.equal(status, 0, command, { stderr })
  }
})
