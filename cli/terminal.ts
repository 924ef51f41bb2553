import { closeSync } from 'node:fs'
import { isatty } from 'node:tty'

/** The standard streams that were on a terminal at the start. */
export const TERMINAL_STREAMS = [0, 1, 2].filter(isatty)

/** Control characters but tab and line feed, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu

export function hasLostTerminal(descriptor: number): boolean {
  return TERMINAL_STREAMS.includes(descriptor) && !isatty(descriptor)
}

/** Node restores a terminal's modes as it exits. If that terminal has closed it aborts, and a core dump would hold keys. */
export function letGoOfClosedTerminal(): void {
  for (const descriptor of TERMINAL_STREAMS.filter(hasLostTerminal)) closeSync(descriptor)
}

/** Spells out what a terminal would obey. JSON stays the same JSON, since the spelling is its own escape. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export function jsonLine(value: unknown): string {
  return `${printable(JSON.stringify(value))}\n`
}

/** Lines with their columns aligned. */
export function table(rows: string[][], indent = '  '): string {
  const widths: number[] = []
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length)
  const line = (row: string[]): string => row.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join('  ')
  return rows.map((row) => `${indent}${line(row).trimEnd()}\n`).join('')
}
