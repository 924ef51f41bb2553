import type { AudioFormat, DocumentFormat, ImageFormat, VideoFormat } from '@aws-sdk/client-bedrock-runtime'
import { isTextType, type Media } from '../core/building/media.js'
import { inexpressible, type Prompt } from '../core/building/prompt.js'
import type { Block } from './wire.js'

const MAX_NAME_LENGTH = 180

const IMAGES: Record<string, ImageFormat> = {
  'image/png': 'png',
  'image/jpeg': 'jpeg',
  'image/gif': 'gif',
  'image/webp': 'webp',
}
const DOCUMENTS: Record<string, DocumentFormat> = {
  'application/pdf': 'pdf',
  'application/msword': 'doc',
  'application/vnd.openxmlformats-officedocument.wordprocessingml.document': 'docx',
  'application/vnd.ms-excel': 'xls',
  'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet': 'xlsx',
  'text/csv': 'csv',
  'text/html': 'html',
  'text/markdown': 'md',
}
const VIDEOS: Record<string, VideoFormat> = {
  'video/mp4': 'mp4',
  'video/mpeg': 'mpeg',
  'video/quicktime': 'mov',
  'video/webm': 'webm',
  'video/x-matroska': 'mkv',
}
const SOUNDS: Record<string, AudioFormat> = {
  'audio/aac': 'aac',
  'audio/flac': 'flac',
  'audio/mp3': 'mp3',
  'audio/mpeg': 'mp3',
  'audio/ogg': 'ogg',
  'audio/wav': 'wav',
  'audio/x-wav': 'wav',
}

/** Makes the media blocks of one request. */
export class MediaBlocks {
  /** How often each document name has been used. */
  readonly #names = new Map<string, number>()

  constructor(private readonly prompt: Prompt) {}

  blockOf(media: Media): Block {
    const refuse = (reason: string): Error => inexpressible(this.prompt, media.field(), reason)
    if (!media.inline) throw refuse('it fetches no URLs, so send the bytes in a data: URL')
    const { mime, base64 } = media.inline
    const source = { bytes: base64 }
    if (IMAGES[mime]) return { image: { format: IMAGES[mime], source } }
    if (VIDEOS[mime]) return { video: { format: VIDEOS[mime], source } }
    if (SOUNDS[mime]) return { audio: { format: SOUNDS[mime], source } }
    const format = DOCUMENTS[mime] ?? (isTextType(mime) ? 'txt' : undefined)
    if (!format) throw refuse(`it takes no ${mime}`)
    return { document: { format, name: this.#documentName(media.name), source } }
  }

  /** Bedrock takes letters, digits, single spaces and `-()[]`, and no name twice in a request. */
  #documentName(given = ''): string {
    const words = given.slice(0, MAX_NAME_LENGTH).replace(/[^A-Za-z0-9()[\]-]+/g, ' ')
    const base = words.trim() || 'document'
    let name = base
    let count = this.#names.get(base) ?? 1
    while (this.#names.has(name)) name = `${base} (${++count})`
    this.#names.set(name, 1).set(base, count)
    return name
  }
}
