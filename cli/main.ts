#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from 'commander'
import { DEFAULTS, VERSION } from '../config/defaults.js'
import { SetupError } from '../config/error.js'
import { EXIT, EXIT_HELP } from './exit.js'
import { letGoOfClosedTerminal, printable } from './terminal.js'

// Each command is imported when it runs, so that `--help` loads no server.

const program = new Command('lastword')
  .description('An LLM gateway that never times out, and never passes a cut stream for a finished answer.')
  .version(VERSION)
  .showHelpAfterError('(add --help for usage)')
  .enablePositionalOptions()
  .addHelpText('after', examples('lastword serve', 'lastword chat demo/cut "Hi"', 'lastword run -- claude'))

const configOption = (): Option =>
  new Option('-c, --config <file>', `the config file (default: $LASTWORD_CONFIG, else ./${DEFAULTS.file} if it exists)`)
const captureOption = (): Option =>
  new Option('--capture <file>', 'append each raw exchange, prompts included, to a file')
const daemonOption = (): Option =>
  new Option(
    '--url <address>',
    `the daemon's URL or host:port (default: $LASTWORD_URL, else ${DEFAULTS.host}:${DEFAULTS.port}); its token is read from $${DEFAULTS.tokenVariable}`,
  )

program
  .command('serve')
  .description('run the daemon')
  .addOption(configOption())
  .option('--host <host>', `where to listen; beyond loopback needs a token (default: ${DEFAULTS.host})`)
  .option('--port <port>', `0 picks a free one (default: ${DEFAULTS.port})`, wholeNumber(0, 65535))
  .addOption(captureOption())
  .addHelpText('after', examples('ANTHROPIC_API_KEY=... lastword serve', 'lastword serve --config lastword.yaml'))
  .action(async (flags) => (await import('./serve.js')).serve(flags))

program
  .command('run')
  .description('run a coding agent, or any program that uses an SDK, through a private daemon')
  .usage('[options] -- <command...>')
  .argument('<command...>', 'the command and its arguments')
  .option('-m, --model <model>', 'answer with this model, whichever one the command asks for')
  .addOption(configOption())
  .addOption(captureOption())
  .option('--log <file>', "append the daemon's log to a file")
  .option('--keep-env <name>', 'let the command have this variable, though it holds a key; may be repeated', collect)
  .passThroughOptions()
  .addHelpText(
    'after',
    examples(
      'lastword run -- claude',
      'lastword run --model anthropic/claude-sonnet-5-6 -- codex',
      'lastword run --model ollama/qwen3 -- python app.py',
    ),
  )
  .action(async (command, flags) => (await import('./run/run.js')).run(command, flags))

program
  .command('check')
  .description('validate the configuration and list the upstreams and models, without any network call')
  .addOption(configOption())
  .addHelpText('after', examples('lastword check --config lastword.yaml'))
  .action(async (flags) => (await import('./check.js')).check(flags))

program
  .command('chat')
  .description('ask one question; text goes to standard output, the verdict to standard error')
  .argument('<model>', '<upstream>/<model>, or a name from the config file')
  .argument('[prompt]', 'default: standard input')
  .addOption(
    new Option(
      '--url <address>',
      `use the daemon at this URL or host:port, with $${DEFAULTS.tokenVariable} (default: $LASTWORD_URL, else a private one)`,
    ).conflicts(['config', 'capture']),
  )
  .addOption(configOption())
  .addOption(captureOption())
  .option('--system <text>', 'a system message')
  .option('--effort <level>', 'reasoning effort, such as low or high')
  .option('--max-tokens <n>', 'the output limit', wholeNumber(1))
  .option('--json', 'print the events, one per line')
  .addHelpText(
    'after',
    examples('lastword chat demo/hello "Hi"', 'git diff | lastword chat anthropic/claude-sonnet-5-6 > review.md') +
      EXIT_HELP,
  )
  .action(async (model, prompt, flags) => (await import('./chat/chat.js')).chat(model, prompt, flags))

const calls = program
  .command('calls')
  .description("list a daemon's open calls, longest silence first, and its latest ended ones")
  .addOption(daemonOption())
  .option('--failed', 'only the calls that ended without completing')
  .option('--all', 'every ended call that the daemon still lists')
  .option('--json', 'print every call as JSON, one per line')
  .addHelpText('after', examples('lastword calls', 'lastword calls --failed --url gateway.internal:5278'))
  .action(async (flags) => (await import('./calls.js')).listCalls(flags))

calls
  .command('cancel')
  .description('cancel an open call')
  .argument('<id>', 'as listed, or as an SDK shows it (chatcmpl-…, resp_…, msg_…)')
  .addOption(daemonOption())
  .option('--json', 'print the call as JSON')
  .addHelpText('after', examples('lastword calls cancel a5cdfc05-902d-4459-863a-5450d8be2aec'))
  .action(async (id, flags) => (await import('./calls.js')).cancelCall(id, { ...calls.opts(), ...flags }))

program
  .command('reload')
  .description('have a daemon read its config file again; open calls go on')
  .addOption(daemonOption())
  .addHelpText('after', examples('lastword reload', 'LASTWORD_TOKEN=... lastword reload --url gateway.internal:5278'))
  .action(async (flags) => (await import('./reload.js')).reload(flags))

program
  .command('inspect')
  .description('explain how a captured or saved stream ended')
  .argument('<file>', 'a capture or a raw SSE body; - for standard input')
  .option(
    '-p, --protocol <name>',
    'of a raw body: openai-chat, openai-responses, anthropic, gemini or bedrock-converse (default: detect)',
  )
  .option('--dialect <name>', "read a raw body with a server's quirks, such as together")
  .option('--repeats-finish', 'the raw body is from a server that stamps a finish on every frame')
  .option('--max-tokens <n>', 'the output limit that was sent for a raw body', wholeNumber(1))
  .option('--id <id>', 'explain the captured call whose id starts with this (chatcmpl-, resp_ and msg_ ids work)')
  .option('--all', 'explain every call in full, and list every frame')
  .option('--json', 'print the events, one per line, with the verdict last')
  .addHelpText('after', examples('lastword inspect calls.jsonl', 'curl -sN ... | lastword inspect -') + EXIT_HELP)
  .action(async (file, flags) => (await import('./inspect/inspect.js')).inspect(file, flags))

program
  .command('fake')
  .description('run a provider that fails on demand, in every wire format')
  .option('--host <host>', 'where to listen', DEFAULTS.host)
  .option('--port <port>', '0 picks a free one', wholeNumber(0, 65535), DEFAULTS.port + 1)
  .option('--replay <file>', "answer with a raw body, or with a capture's calls in turn")
  .option('--id <id>', 'replay only the captured call whose id starts with this')
  .option('--at-once', 'leave out all pauses')
  .option('--cut <byte>', 'send only this many bytes of each body', wholeNumber(0))
  .addOption(new Option('--end <how>', 'how the body ends (default with --cut: clean)').choices(['clean', 'reset']))
  .addHelpText('after', examples('lastword fake', 'lastword fake --replay calls.jsonl --cut 811 --end reset'))
  .action(async (flags) => (await import('./fake.js')).fake(flags))

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(
      `It must be a whole number from ${min}${max < Number.MAX_SAFE_INTEGER ? ` to ${max}` : ''}.`,
    )
  }
}

// Left to Node, SIGUSR1 would open a debugger's port on a process that holds keys.
process.on('SIGUSR1', () => {})
process.on('exit', letGoOfClosedTerminal)

await program.parseAsync().catch((error) => {
  if (!(error instanceof SetupError)) throw error
  console.error(`lastword: ${printable(error.message)}`)
  process.exitCode = EXIT.error
})
