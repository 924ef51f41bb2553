export const EVENT_STREAM = 'text/event-stream'

/** One frame. `data` must be a single line, as JSON text is. */
export function dataFrame(data: string): string {
  return `data: ${data}\n\n`
}

export function eventFrame(event: string, data: string): string {
  return `event: ${event}\ndata: ${data}\n\n`
}

/** What comes before a frame's data, for a frame that is written in pieces. */
export function frameStart(event?: string): string {
  return event === undefined ? 'data: ' : `event: ${event}\ndata: `
}
