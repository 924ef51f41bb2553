/** One whole frame of a response body. */
export interface Frame {
  /** The frame's name, or '' when it has none. A frame named `error` is the provider's error. */
  event: string
  data: string
  /** The frame's own `id:` field. */
  id?: string | undefined
  /** Where the frame's first byte stands in the stream. */
  offset: number
  /** The frame as it came. Set only with `keepsBytes`. */
  bytes?: Buffer | undefined
}

export interface ParserOptions {
  maxFrameBytes?: number
  keepsBytes?: boolean
  /** Hears the bytes between frames: comments, blank lines, and blocks without data. */
  onSkipped?(bytes: Buffer): void
}

/** Cuts a body into frames. Half a frame is counted, and never parsed. */
export interface FrameParser {
  /** Every byte pushed so far. */
  readonly bytes: number
  /** The bytes since the last whole frame. */
  readonly pendingBytes: number
  /** Throws `FrameTooLarge`, `BrokenFrame`, or whatever the frame listener throws. */
  push(chunk: Buffer): void
  /** The pending bytes themselves, where they may be text that explains the ending. */
  pending?(): Buffer
}

export interface Framing {
  contentType: string
  parser(onFrame: (frame: Frame) => void, options: ParserOptions): FrameParser
}

export class FrameTooLarge extends Error {}

/** Bytes that cannot be a frame, such as ones with a wrong checksum. The message says why. */
export class BrokenFrame extends Error {}
