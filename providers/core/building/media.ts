import { isUtf8 } from 'node:buffer'
import { dataUrl } from '../data-url.js'
import type { JsonObject } from '../json.js'
import { invalid } from '../rejection.js'
import type { Cacheable, RequestMedia } from './prompt-request.js'
import { afterPrefix, headOf, joinTexts, type Text } from './text.js'

/** Common misspellings, which providers refuse. */
const MIME_ALIASES = new Map([
  ['image/jpg', 'image/jpeg'],
  ['image/pjpeg', 'image/jpeg'],
  ['image/x-png', 'image/png'],
  ['application/x-pdf', 'application/pdf'],
])
/** How each format begins in base64. Anthropic also refuses an image whose bytes are not of the declared type. */
const SIGNATURES: [RegExp, string][] = [
  [/^iVBORw0KGg/, 'image/png'],
  [/^\/9j\//, 'image/jpeg'],
  [/^R0lGOD[dl]/, 'image/gif'],
  [/^UklGR.{6}[XH3n]RUJQ/, 'image/webp'],
  [/^JVBERi[0-3]/, 'application/pdf'],
]
const TEXT_TYPES = /^text\/|^application\/(?:.*\+)?(?:json|xml|(?:x-)?yaml|toml|javascript|x-sh|sql)$/

export interface Media extends Cacheable {
  type: 'image' | 'file'
  url: Text
  name: string | undefined
  detail: string | undefined
  /** The type of what an `https:` URL names, if the caller gave it. */
  mime: string | undefined
  /** The content of a `data:` URL. */
  inline: { mime: string; base64: Text } | undefined
  /** The part's place in the request, for errors. */
  field(): string
  replay: JsonObject | undefined
}

export function readMedia(part: RequestMedia, field: () => string, replay?: JsonObject): Media {
  const head = headOf(part.url)
  const media: Media = {
    type: part.type,
    url: part.url,
    name: part.name ?? undefined,
    detail: part.detail ?? undefined,
    mime: part.mime ?? undefined,
    inline: undefined,
    field,
    replay,
    cache_control: part.cache_control,
  }
  if (!head.startsWith('data:')) return media
  const [prefix, declared] = /^data:([\w.+-]+\/[\w.+-]+)(?:;[^;,]*)*?;base64,/i.exec(head) ?? []
  if (!prefix || !declared) throw invalid(`${field()}.url must have the form data:<type>;base64,<bytes>`)
  const base64 = afterPrefix(part.url, prefix)
  const mime = trueMime(declared.toLowerCase(), head.slice(prefix.length))
  const url = mime === declared ? part.url : joinTexts([dataUrl(mime, ''), base64])
  // Clients send pictures as files and PDFs as images, and providers take each only as what it is.
  const type = mime === 'application/pdf' ? 'file' : mime.startsWith('image/') ? 'image' : part.type
  return { ...media, type, url, inline: { mime, base64 } }
}

function trueMime(declared: string, base64: string): string {
  const shown = isTextType(declared) ? undefined : SIGNATURES.find(([signature]) => signature.test(base64))?.[1]
  return shown ?? MIME_ALIASES.get(declared) ?? declared
}

export function isTextType(mime: string): boolean {
  return TEXT_TYPES.test(mime)
}

/** The characters of an inline file that is text in UTF-8. */
export function fileText({ inline }: Media): string | undefined {
  if (!inline || !isTextType(inline.mime)) return undefined
  const bytes = Buffer.from(String(inline.base64), 'base64')
  return isUtf8(bytes) ? bytes.toString() : undefined
}

/** OpenAI wants a name with every inline file. */
export function fileName(media: Media): string {
  return media.name ?? `file.${media.inline?.mime.split('/')[1]}`
}
