const STAR = 42
const NOTHING = Buffer.alloc(0)

/** Overwrites secrets in a body with stars, so that every offset stays, even where a chunk ends inside one. */
export class Mask {
  readonly #secrets: Buffer[]
  #held = NOTHING

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets.map((secret) => Buffer.from(secret))
  }

  /** The masked bytes, less any at the end that could be the start of a secret. Those come with the next chunk. */
  push(chunk: Buffer): Buffer {
    const bytes = Buffer.concat([this.#held, chunk])
    for (const secret of this.#secrets) {
      for (let at = bytes.indexOf(secret); at >= 0; at = bytes.indexOf(secret, at + secret.length)) {
        bytes.fill(STAR, at, at + secret.length)
      }
    }
    const safe = Math.min(bytes.length, ...this.#secrets.map((secret) => whereItMayStart(secret, bytes)))
    this.#held = Buffer.from(bytes.subarray(safe))
    return bytes.subarray(0, safe)
  }

  /** What is still held at the end of the body. */
  rest(): Buffer {
    return this.#held
  }
}

function whereItMayStart(secret: Buffer, bytes: Buffer): number {
  for (let at = Math.max(0, bytes.length - secret.length + 1); at < bytes.length; at++) {
    if (bytes[at] === secret[0] && bytes.compare(secret, 0, bytes.length - at, at) === 0) return at
  }
  return bytes.length
}
