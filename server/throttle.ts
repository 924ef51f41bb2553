/** For trouble that repeats with each request, and would otherwise fill the log. */
export function atMostEvery<T>(ms: number, report: (about: T) => void): (about: T) => void {
  let quietUntil = 0
  return (about) => {
    if (performance.now() < quietUntil) return
    quietUntil = performance.now() + ms
    report(about)
  }
}
