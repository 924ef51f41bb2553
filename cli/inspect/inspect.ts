import { once } from 'node:events'
import { SetupError } from '../../config/error.js'
import { resolveLimits } from '../../config/limits.js'
import { targetFor } from '../../config/upstreams.js'
import type { ProtocolName } from '../../providers/core/schema/events.js'
import { DIALECTS } from '../../providers/dialects.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import type { CaptureReader } from '../../server/observe/capture/reader.js'
import { EXIT, exitOnBrokenPipe } from '../exit.js'
import { openSavedStream, type SavedStream } from '../saved-stream.js'
import { detectProtocol } from './detect.js'
import { Inspection, type Outcome, type View } from './inspection.js'
import { replay } from './replay.js'
import { LIST_HEADING, listRow, report } from './report.js'

/** A capture with more calls than this is listed, one attempt to a line. */
const MAX_CALLS_EXPLAINED = 3
const NO_PROTOCOL = `no frame shows the protocol. Name it with --protocol: ${Object.keys(PROTOCOLS).join(', ')}`
const NO_STREAM = 'JSON, not an event stream: probably an error reply, or the answer to a request without streaming'

interface InspectFlags extends View {
  protocol?: string
  dialect?: string
  repeatsFinish?: boolean
  maxTokens?: number
  id?: string
}

export async function inspect(path: string, flags: InspectFlags): Promise<void> {
  exitOnBrokenPipe()
  checkChoice('--protocol', flags.protocol, PROTOCOLS)
  checkChoice('--dialect', flags.dialect, DIALECTS)
  const saved = await openSavedStream(path)
  process.exitCode = saved.kind === 'raw' ? await inspectRaw(saved, flags) : await inspectCapture(saved.capture, flags)
}

function checkChoice(flag: string, value: string | undefined, choices: object): void {
  if (value !== undefined && !Object.hasOwn(choices, value)) {
    throw new SetupError(`${flag} must be one of: ${Object.keys(choices).join(', ')}`)
  }
}

async function inspectRaw(saved: SavedStream & { kind: 'raw' }, flags: InspectFlags): Promise<number> {
  const chunks = saved.chunks[Symbol.asyncIterator]()
  const dialect = flags.dialect ? DIALECTS[flags.dialect] : undefined
  const named = (flags.protocol as ProtocolName | undefined) ?? dialect?.protocol
  const { protocol, taken } = named ? { protocol: named, taken: [] } : await detectProtocol(chunks)
  if (!protocol) throw new SetupError(saved.startsAsJson ? `this is ${NO_STREAM}` : NO_PROTOCOL)
  const quirks = { ...dialect?.quirks, ...dialect?.quirksOn?.[protocol], repeats_finish: flags.repeatsFinish === true }
  const target = targetFor('file', protocol, 'http://unknown.invalid', quirks)
  const call = { id: 'inspect', target, model: 'unknown', failovers: [] }
  const inspection = new Inspection(
    { ...call, limits: resolveLimits(), outputLimit: flags.maxTokens, now: Date.now },
    flags,
  )
  const { reader, notes } = inspection
  notes.push('A raw file does not show how its HTTP body ended. A clean end is assumed.')
  if (saved.startsAsJson) notes.push(`It starts as ${NO_STREAM}.`)

  reader.sent = true
  reader.head(200, { 'content-type': PROTOCOLS[protocol].framing.contentType })
  for (const chunk of taken) reader.push(chunk)
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
    reader.push(next.value)
    await print(inspection.takeEvents())
  }
  reader.end({ how: 'ended', framed: true })
  await print(flags.json ? inspection.takeEvents() : report(`A raw ${protocol} body`, inspection))
  return exitCodeOf(inspection.outcome)
}

/** The exit code is that of the last call that did not complete. A call's last attempt speaks for it. */
async function inspectCapture(capture: CaptureReader, flags: InspectFlags): Promise<number> {
  const exitCodes = new Map<string, number>()
  /** Until the number of calls shows whether they are explained or listed. */
  const undecided: { explained: string; listed: string }[] = []
  let isList = false
  for await (const exchange of capture.exchanges(flags.id)) {
    const { id, target, model, time } = exchange.request
    const inspection = replay(exchange, flags)
    exitCodes.delete(id)
    exitCodes.set(id, exitCodeOf(inspection.outcome))
    const explain = (): string =>
      report(`Call ${id} to ${target.name}/${model} (${target.protocol}) at ${time}`, inspection)
    if (flags.json) await print(inspection.takeEvents())
    else if (flags.all) await print(`${explain()}\n`)
    else if (isList) await print(listRow(exchange.request, inspection))
    else undecided.push({ explained: explain(), listed: listRow(exchange.request, inspection) })
    if (undecided.length > 0 && exitCodes.size > MAX_CALLS_EXPLAINED) {
      isList = true
      await print([LIST_HEADING, ...undecided.splice(0).map(({ listed }) => listed)].join(''))
    }
  }
  await print(undecided.map(({ explained }) => explained).join('\n'))

  const skipped = capture.unreadableLines
  if (skipped > 0) console.error(`lastword: skipped ${skipped} torn or unreadable line${skipped > 1 ? 's' : ''}`)
  if (isList) console.error(`${exitCodes.size} calls. Add --id ID to explain one, or --all for each.`)
  if (exitCodes.size === 0) {
    throw new SetupError(flags.id ? `no captured call has the id ${flags.id}` : 'the capture holds no call')
  }
  return [...exitCodes.values()].findLast((code) => code !== EXIT.completed) ?? EXIT.completed
}

/** Without a verdict the outcome is unknown, as it is after an interruption. */
function exitCodeOf(outcome: Outcome): number {
  return 'reason' in outcome ? EXIT[outcome.type] : EXIT.interrupted
}

async function print(text: string): Promise<void> {
  if (text !== '' && !process.stdout.write(text)) await once(process.stdout, 'drain')
}
