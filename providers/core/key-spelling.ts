/** Whether a server may read `key` as `name`, which is in lower case. Go's parser ignores case, and takes "ſ" for "s". */
export function readsAs(key: string, name: string): boolean {
  return key === name || (key.length === name.length && key.toUpperCase().toLowerCase() === name)
}
