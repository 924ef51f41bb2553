export const EVENT_STREAM = 'text/event-stream'

/** One frame. `data` must be a single line, as JSON text is. */
export function dataFrame(data: string): string {
  return `data: ${data}\n\n`
}

export function eventFrame(event: string, data: string): string {
  return `event: ${event}\n${dataFrame(data)}`
}
