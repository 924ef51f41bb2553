import { dig, isObject, type JsonObject } from '../json.js'

const UNITS_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const DURATION_PIECE = /(\d+(?:\.\d+)?)(ms|[smhd])/g
const WAIT_IN_MESSAGE = /(?:try again|retry) (?:in|after) (\d[\d.hms]{0,30}?)(?: seconds?|(?<=[hms]))(?![\w])/i
/** No wait is this many seconds long, so a number above it is a time since the epoch. */
const EPOCH_SECONDS = 1e9

/** How long the provider asks to be left alone, in whichever form it says so. `now` is in epoch milliseconds. */
export function retryAfterMs(headers: JsonObject, error: unknown, now: number): number | undefined {
  // OpenRouter and Responses' error events repeat headers inside the error.
  const quoted = dig(error, 'headers') ?? dig(error, 'metadata', 'headers')
  const all: JsonObject = {}
  for (const [name, value] of [...Object.entries(headers), ...Object.entries(isObject(quoted) ? quoted : {})]) {
    all[name.toLowerCase()] = [value].flat()[0]
  }
  const ms =
    decimal(all['retry-after-ms'] ?? all['x-ms-retry-after-ms']) ??
    waitOf(all['retry-after'], now) ??
    waitInError(error, now) ??
    longestReset(all, now)
  return ms !== undefined && Number.isSafeInteger(Math.round(ms)) ? Math.max(0, Math.round(ms)) : undefined
}

/** Gemini names a delay in its details, Codex a reset time, and OpenAI's in-stream errors only say it in words. */
function waitInError(error: unknown, now: number): number | undefined {
  if (!isObject(error)) return undefined
  const delays = [error.details].flat().map((detail) => dig(detail, 'retryDelay'))
  const inWords = typeof error.message === 'string' ? WAIT_IN_MESSAGE.exec(error.message)?.[1] : undefined
  const resetsAt = typeof error.resets_at === 'number' ? error.resets_at * 1000 - now : undefined
  return waitOf(delays.find(Boolean), now) ?? resetsAt ?? waitOf(error.resets_in_seconds ?? inWords, now)
}

/** The time until every limit that is used up has been reset. */
function longestReset(headers: JsonObject, now: number): number | undefined {
  const waits = Object.entries(headers).flatMap(([name, value]) => {
    const reset = typeof value === 'string' ? resetHeaderIfExhausted(name, value) : undefined
    return reset ? (waitOf(headers[reset], now) ?? []) : []
  })
  return waits.reduce<number | undefined>((longest, wait) => Math.max(longest ?? 0, wait), undefined)
}

function resetHeaderIfExhausted(name: string, value: string): string | undefined {
  if (name.includes('remaining') && decimal(value) === 0) return name.replace('remaining', 'reset')
  if (name.endsWith('-status') && value === 'rejected') return name.replace(/status$/, 'reset')
  if (name.endsWith('-used-percent') && Number(value) >= 100) return name.replace(/used-percent$/, 'reset-at')
  return undefined
}

/** Reads seconds, a duration such as `6m0s`, a date, or a time since the epoch in seconds or milliseconds. */
function waitOf(value: unknown, now: number): number | undefined {
  const number = decimal(value)
  if (number !== undefined) {
    if (number < EPOCH_SECONDS) return number * 1000
    return (number < EPOCH_SECONDS * 1000 ? number * 1000 : number) - now
  }
  if (typeof value !== 'string' || value === '' || value.length > 64) return undefined
  if (value.replace(DURATION_PIECE, '') === '') {
    const pieces = [...value.matchAll(DURATION_PIECE)]
    return pieces.reduce((ms, [, amount, unit = '']) => ms + Number(amount) * (UNITS_MS[unit] ?? 0), 0)
  }
  // `Date.parse` takes almost anything, "-5" included.
  const date = /\d\d:\d\d/.test(value) ? Date.parse(value) : Number.NaN
  return Number.isNaN(date) ? undefined : date - now
}

function decimal(value: unknown): number | undefined {
  if (typeof value === 'number') return value >= 0 ? value : undefined
  return typeof value === 'string' && /^\d+(\.\d+)?$/.test(value.trim()) ? Number(value) : undefined
}
