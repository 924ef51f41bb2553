import type { OutgoingHttpHeaders } from 'node:http'
import type { Headers } from '../../providers/core/headers.js'

const PASSED_ON = /^((x-|x-oai-)?request-id|x-amzn-requestid|(x|anthropic)-ratelimit-.*)$/
/** Proxies refuse a response head of more than some kilobytes. */
const MAX_HEADER_LENGTH = 1024

/** The provider's request id and rate limits. No other header of an upstream reaches a caller. */
export function passOn(upstreamHeaders: Headers, headers: OutgoingHttpHeaders): void {
  for (const name in upstreamHeaders) {
    const value = upstreamHeaders[name]
    if (value !== undefined && PASSED_ON.test(name)) headers[name] = headerText(String(value))
  }
}

/** Percent-encodes what a header cannot hold. Names of models and fields come from callers. */
export function headerText(text: string): string {
  const encode = (run: string): string => Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&')
  return text
    .slice(0, MAX_HEADER_LENGTH)
    .replace(/[^ -~]+/g, encode)
    .slice(0, MAX_HEADER_LENGTH)
}
