import { execFileSync } from 'node:child_process'
import { renameSync, writeFileSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import t from 'tap'
import { readSecretFile } from '#built/config/secret-file'
import { scratch } from '../support/rig.js'

t.test(
  'what is no small regular file is refused, and nothing waits',
  { skip: process.platform === 'win32' },
  async (t) => {
    const folder = scratch(t)
    execFileSync('mkfifo', [join(folder, 'pipe')])
    writeFileSync(join(folder, 'large'), Buffer.alloc(129 * 1024))
    writeFileSync(join(folder, 'empty'), '')
    for (const { name, message } of [
      { name: 'pipe', message: /not a regular file/ },
      { name: '.', message: /not a regular file/ },
      { name: 'large', message: /larger than 128 KiB/ },
      { name: 'empty', message: /empty/ },
      { name: 'missing', message: /^ENOENT: no such file or directory$/ },
    ]) {
      await t.rejects(readSecretFile(join(folder, name)), { message }, name)
    }
  },
)

t.test('a change during the read never gives a torn text', async (t) => {
  const file = join(scratch(t), 'key')
  const read = (change, times) => {
    writeFileSync(file, 'old')
    let changes = 0
    return readSecretFile(file, async (...args) => {
      const handle = await open(...args)
      const plainRead = handle.read.bind(handle)
      handle.read = (...args) => plainRead(...args).finally(() => changes < times && change(changes++))
      return handle
    })
  }
  const replace = () => {
    writeFileSync(`${file}.new`, 'new')
    renameSync(`${file}.new`, file)
  }
  t.equal(await read(() => writeFileSync(file, 'new'), 1), 'new', 'a rewrite in place is read again')
  t.equal(await read(replace, 1), 'old', 'a replace leaves the old file whole')
  await t.rejects(
    read((n) => writeFileSync(file, `no${n}`), 9),
    { message: /changed while it was read/ },
  )
})

t.test('a hung mount takes two threads at most, and its files work again when it does', async (t) => {
  const file = join(scratch(t), 'key')
  writeFileSync(file, 'key')
  let recover
  const recovered = new Promise((resolve) => {
    recover = resolve
  })
  let opens = 0
  const hungOpen = (_path, flags) => {
    opens++
    return recovered.then(() => open(file, flags))
  }
  const first = [1, 2, 3].map(() => readSecretFile('a', hungOpen))
  t.equal(await readSecretFile(file), 'key', 'other files are read meanwhile')
  const results = await Promise.allSettled([...first, ...['b', 'c', 'd'].map((path) => readSecretFile(path, hungOpen))])
  t.strictSame(new Set(results.map(({ reason }) => reason.message)), new Set(['the file system does not answer']))
  await t.rejects(readSecretFile('a', hungOpen), { message: /does not answer/ })
  t.equal(opens, 2)
  recover()
  t.equal(await readSecretFile(file), 'key')
})
