/**
 * A set for members that come and go by the thousand. A `Set` leaves its outgrown tables to the old generation, with
 * the members of the moment in them, and that kept 5 KB of every ended call alive until a full collection.
 */
export class Roster<T extends { seat: number }> {
  readonly #members: T[] = []

  get size(): number {
    return this.#members.length
  }

  add(member: T): void {
    member.seat = this.#members.push(member) - 1
  }

  delete(member: T): void {
    if (this.#members[member.seat] !== member) return
    const last = this.#members.pop() as T
    if (last === member) return
    last.seat = member.seat
    this.#members[last.seat] = last
  }

  list(): T[] {
    return [...this.#members]
  }
}
