import { once } from 'node:events'
import { SetupError } from '../../config/error.js'
import { resolveLimits } from '../../config/settings.js'
import { targetFor } from '../../config/upstreams.js'
import type { ProtocolName } from '../../providers/core/schema/events.js'
import { DIALECTS } from '../../providers/dialects.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import type { CaptureLine } from '../../server/observe/capture/format.js'
import { EVENT_STREAM } from '../../sse/writer.js'
import { EXIT, exitOnBrokenPipe } from '../exit.js'
import { openSavedStream, type SavedStream } from '../saved-stream.js'
import { CapturedCall } from './captured.js'
import { detectProtocol } from './detect.js'
import { Inspection, type View } from './inspection.js'

const NO_PROTOCOL =
  'no frame shows the protocol. Name it with --protocol: openai-chat, openai-responses, anthropic or gemini'
const NO_STREAM = 'JSON, not an event stream: probably an error reply, or the answer to a request without streaming'

interface InspectFlags extends View {
  protocol?: string
  dialect?: string
  repeatsFinish?: boolean
  id?: string
}

export async function inspect(path: string, flags: InspectFlags): Promise<void> {
  exitOnBrokenPipe()
  checkChoice('--protocol', flags.protocol, PROTOCOLS)
  checkChoice('--dialect', flags.dialect, DIALECTS)
  const saved = await openSavedStream(path)
  if (saved.kind === 'raw') await inspectRaw(saved, flags)
  else await inspectCapture(saved.lines, flags)
}

function checkChoice(flag: string, value: string | undefined, choices: object): void {
  if (value !== undefined && !Object.hasOwn(choices, value)) {
    throw new SetupError(`${flag} must be one of: ${Object.keys(choices).join(', ')}`)
  }
}

async function inspectRaw(saved: SavedStream & { kind: 'raw' }, flags: InspectFlags): Promise<void> {
  const chunks = saved.chunks[Symbol.asyncIterator]()
  const dialect = flags.dialect ? DIALECTS[flags.dialect] : undefined
  const named = (flags.protocol as ProtocolName | undefined) ?? dialect?.protocol
  const { protocol, taken } = named ? { protocol: named, taken: [] } : await detectProtocol(chunks)
  if (!protocol) throw new SetupError(saved.startsAsJson ? `this is ${NO_STREAM}` : NO_PROTOCOL)
  const quirks = { ...dialect?.quirks, repeats_finish: flags.repeatsFinish === true }
  const target = targetFor('file', protocol, 'http://unknown.invalid', quirks)
  const options = { id: 'inspect', target, limits: resolveLimits(), now: Date.now }
  const inspection = new Inspection(options, 'unknown', `A raw ${protocol} body`, flags)
  const { reading } = inspection
  inspection.notes.push('A raw file does not show how its HTTP body ended. A clean end is assumed.')
  if (saved.startsAsJson) inspection.notes.push(`It starts as ${NO_STREAM}.`)
  reading.sent = true
  reading.head(200, { 'content-type': EVENT_STREAM })
  for (const chunk of taken) reading.push(chunk)
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
    reading.push(next.value)
    await print(inspection)
  }
  reading.end({ how: 'ended', framed: true })
  inspection.close()
  await print(inspection)
}

/** Calls interleave in a capture, so each is printed once it has ended. */
async function inspectCapture(lines: AsyncIterable<CaptureLine | undefined>, flags: InspectFlags): Promise<void> {
  const open = new Map<string, CapturedCall>()
  let printed = 0
  let unreadable = 0
  const finish = async (id: string): Promise<void> => {
    const call = open.get(id)
    if (!call) return
    open.delete(id)
    call.giveUp()
    if (printed++ > 0 && !flags.json) process.stdout.write('\n')
    await print(call.inspection)
  }
  for await (const line of lines) {
    if (!line) unreadable++
    if (!line?.id.startsWith(flags.id ?? '')) continue
    if (line.type !== 'request') open.get(line.id)?.take(line)
    if (line.type === 'request' || line.type === 'end') await finish(line.id)
    if (line.type === 'request') open.set(line.id, new CapturedCall(line, flags))
  }
  for (const id of open.keys()) await finish(id)
  if (unreadable > 0)
    console.error(`lastword: skipped ${unreadable} torn or unreadable line${unreadable > 1 ? 's' : ''}`)
  if (printed === 0)
    throw new SetupError(flags.id ? `no captured call has the id ${flags.id}` : 'the capture holds no call')
}

async function print(inspection: Inspection): Promise<void> {
  const { output, outcome } = inspection
  inspection.output = ''
  if (outcome && outcome.type !== 'completed') process.exitCode = EXIT[outcome.type]
  if (output !== '' && !process.stdout.write(output)) await once(process.stdout, 'drain')
}
