/**
 * Where in a request values stay bytes, as a tree of keys. A path such as `messages[].content` names a place; see
 * `JsonBody.parse` for what stands there.
 */
export class Places {
  /** A string here becomes a `JsonSlice`, unless it is empty or has half of a surrogate pair. */
  isText = false
  /** An object here stays the `Buffer` of its source, so that its numbers keep their digits. */
  isRaw = false
  /** An integer that a double cannot hold becomes a `RawJson`, here and at any depth below. */
  isExact = false
  items: Places | undefined
  /** For the keys that are not among `keys`. */
  others: Places | undefined
  readonly keys: { key: string; places: Places }[] = []

  static of(paths: { text: string[]; raw?: string[]; exact?: string[] }): Places {
    const root = new Places()
    for (const path of paths.text) root.#add(path).isText = true
    for (const path of paths.raw ?? []) root.#add(path).isRaw = true
    const anywhere = new Places()
    anywhere.#makeExact(anywhere)
    for (const path of paths.exact ?? []) root.#add(path).#makeExact(anywhere)
    return root
  }

  under(key: string): Places | undefined {
    return this.keys.find((entry) => entry.key === key)?.places ?? this.others
  }

  /** `under` for a key that has not been decoded. */
  underBytes(bytes: Buffer, start: number, end: number): Places | undefined {
    for (const { key, places } of this.keys) {
      if (key.length !== end - start) continue
      let same = 0
      while (same < key.length && bytes[start + same] === key.charCodeAt(same)) same++
      if (same === key.length) return places
    }
    return this.others
  }

  #makeExact(anywhere: Places): void {
    this.isExact = true
    this.items = this.others = anywhere
    for (const { places } of this.keys) places.#makeExact(anywhere)
  }

  #add(path: string): Places {
    const steps = path.replaceAll('[]', '.[]').split('.')
    return steps.reduce((places: Places, step) => places.#step(step), this)
  }

  #step(step: string): Places {
    if (step === '[]') {
      this.items ??= new Places()
      return this.items
    }
    if (!this.under(step)) this.keys.push({ key: step, places: new Places() })
    return this.under(step) as Places
  }
}
