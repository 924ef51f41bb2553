import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** This run's files. */
export const SCRATCH = mkdtempSync(join(tmpdir(), 'lastword-bench-'))
process.on('exit', () => rmSync(SCRATCH, { recursive: true, force: true }))

/** The mock provider's, since real calls use TLS. */
export const TLS = { key: join(SCRATCH, 'key.pem'), cert: join(SCRATCH, 'cert.pem') }

const subject = ['-subj', '/CN=bench', '-addext', 'subjectAltName=IP:127.0.0.1']
const files = ['-keyout', TLS.key, '-out', TLS.cert]
execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...files, ...subject], { stdio: 'ignore' })
