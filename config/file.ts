import { readFile } from 'node:fs/promises'
import { parse } from 'yaml'
import { validator } from '../providers/core/schema/validate.js'
import { messageOf, SetupError } from './error.js'
import { ConfigFile } from './schema.js'

const validate = validator(ConfigFile, 'the file', (problem) => new Error(problem))

export async function readConfigFile(path: string): Promise<ConfigFile> {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path))
    // YAML takes a lone CR for a line end, but the parser does not: a first comment would swallow the whole file.
    return validate(parse(text.replace(/\r\n?/g, '\n'), { merge: true, logLevel: 'error' }) ?? {})
  } catch (error) {
    // A YAML error goes on to quote the file, which may hold a secret header.
    throw new SetupError(`${path}: ${messageOf(error).replace(/:?\n.*/s, '')}`)
  }
}
