#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from 'commander'
import { DEFAULTS, VERSION } from '../config/defaults.js'
import { SetupError } from '../config/error.js'
import { EXIT, EXIT_HELP } from './exit.js'
import { printable } from './terminal.js'

// Each command is imported when it runs, so that `--help` loads no server.

const program = new Command('lastword')
  .description('An LLM gateway that never times out, and never passes a cut stream for a finished answer.')
  .version(VERSION)
  .showHelpAfterError('(add --help for usage)')
  .addHelpText('after', examples('lastword serve', 'lastword chat demo/cut "Hi"'))

const configOption = (): Option =>
  new Option('-c, --config <file>', `the config file (default: $LASTWORD_CONFIG, else ./${DEFAULTS.file} if it exists)`)
const captureOption = (): Option =>
  new Option('--capture <file>', 'append each raw exchange, prompts included, to a file')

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
  .command('check')
  .description('validate the configuration and list the upstreams, without any network call')
  .addOption(configOption())
  .addHelpText('after', examples('lastword check --config lastword.yaml'))
  .action(async (flags) => (await import('./check.js')).check(flags))

program
  .command('chat')
  .description('ask one question; text goes to standard output, the verdict to standard error')
  .argument('<model>', '<upstream>/<model>')
  .argument('[prompt]', 'default: standard input')
  .addOption(
    new Option('--url <url>', `use a running daemon, with $${DEFAULTS.tokenVariable}`).conflicts(['config', 'capture']),
  )
  .addOption(configOption())
  .addOption(captureOption())
  .option('--system <text>', 'a system message')
  .option('--effort <level>', 'reasoning effort, such as low or high')
  .option('--max-tokens <n>', 'the output limit', wholeNumber(1))
  .option('--json', 'print the events, one per line')
  .addHelpText(
    'after',
    examples('lastword chat demo/hello "Hi"', 'git diff | lastword chat openai/gpt-5 > review.md && cat review.md') +
      EXIT_HELP,
  )
  .action(async (model, prompt, flags) => (await import('./chat/chat.js')).chat(model, prompt, flags))

program
  .command('inspect')
  .description('explain how a captured or saved stream ended')
  .argument('<file>', 'a capture or a raw SSE body; - for standard input')
  .option(
    '-p, --protocol <name>',
    'of a raw body: openai-chat, openai-responses, anthropic or gemini (default: detect)',
  )
  .option('--dialect <name>', "read a raw body with a server's quirks, such as together")
  .option('--repeats-finish', 'the raw body is from a server that stamps a finish on every frame')
  .option('--id <id>', 'only the captured call whose id starts with this')
  .option('--all', 'list every frame, without folding repeats')
  .option('--json', 'print the events, one per line, with the verdict last')
  .addHelpText('after', examples('lastword inspect calls.jsonl', 'curl -sN ... | lastword inspect -') + EXIT_HELP)
  .action(async (file, flags) => (await import('./inspect/inspect.js')).inspect(file, flags))

program
  .command('fake')
  .description('run a provider that fails on demand, in all four wire formats')
  .option('--host <host>', 'where to listen', DEFAULTS.host)
  .option('--port <port>', '0 picks a free one', wholeNumber(0, 65535), DEFAULTS.port + 1)
  .option('--replay <file>', "answer with a raw SSE body, or with a capture's calls in turn")
  .option('--id <id>', 'replay only the captured call whose id starts with this')
  .option('--at-once', 'leave out all pauses')
  .option('--cut <byte>', 'send only this many bytes of each body', wholeNumber(0))
  .addOption(new Option('--end <how>', 'how the body ends (default with --cut: clean)').choices(['clean', 'reset']))
  .addHelpText('after', examples('lastword fake', 'lastword fake --replay calls.jsonl --cut 811 --end reset'))
  .action(async (flags) => (await import('./fake.js')).fake(flags))

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`
}

function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(
      `It must be a whole number from ${min}${max < Number.MAX_SAFE_INTEGER ? ` to ${max}` : ''}.`,
    )
  }
}

await program.parseAsync().catch((error) => {
  if (!(error instanceof SetupError)) throw error
  console.error(`lastword: ${printable(error.message)}`)
  process.exitCode = EXIT.error
})
