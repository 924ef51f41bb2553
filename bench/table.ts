// The benchmarks print Markdown tables, whose rows and columns the command line may narrow.
import { cpus } from 'node:os'
import { parseArgs } from 'node:util'

const filter = { type: 'string', multiple: true } as const
const { values } = parseArgs({ options: { protocol: filter, work: filter, contender: filter } })

export function wanted(kind: keyof typeof values, name: string): boolean {
  return values[kind]?.some((text) => name.includes(text)) ?? true
}

export function figure(value: number): string {
  return Number(value.toPrecision(3)).toLocaleString('en-US')
}

export function printMachine(): void {
  console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}\n`)
}

export function printRow(...cells: string[]): void {
  console.log(`| ${cells.join(' | ')} |`)
}

export function printHead(...cells: string[]): void {
  printRow(...cells)
  printRow(...cells.map(() => '---'))
}
