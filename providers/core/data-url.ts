/** The type and base64 content of generated media, unless it is only a link. */
export function splitDataUrl(url: string): { mimeType: string; data: string } | undefined {
  const head = /^data:([^,;]*)[^,]*;base64,/.exec(url)
  return head ? { mimeType: head[1] ?? '', data: url.slice(head[0].length) } : undefined
}

export function dataUrl(mime: string, base64: string): string {
  return `data:${mime};base64,${base64}`
}
