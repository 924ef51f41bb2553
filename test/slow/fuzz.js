// The damage property with a fresh seed, for a number of minutes: npm run fuzz -- 10
import fc from 'fast-check'
import { survivesDamage } from '../support/generate.js'

const minutes = Number(process.argv[2] ?? 10)
let runs = 0
for (const end = Date.now() + minutes * 60_000; Date.now() < end; runs += 2000)
  fc.assert(survivesDamage, { numRuns: 2000 })
console.log(`${runs} damaged streams in ${minutes} minutes, and no finding`)
