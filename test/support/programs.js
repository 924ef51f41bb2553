import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** The program's path, and tap's options that skip a test without it. Debian keeps servers outside a user's PATH. */
export function findProgram(name) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin']
  const path = folders.map((folder) => join(folder, name)).find(existsSync)
  return { path, needed: { skip: !path && `needs ${name} on PATH` } }
}
