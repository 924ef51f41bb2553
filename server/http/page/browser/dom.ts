export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T
}

/** Strings become text nodes. Nothing on this page is parsed as HTML. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag)
  if (className) made.className = className
  made.append(...children)
  return made
}

/** Leaves equal text alone, so that a selection survives and a screen reader does not repeat it. */
export function setText(node: Element, text: string): void {
  if (node.textContent !== text) node.textContent = text
}

/** Leaves equal content alone, for the same reasons. */
export function setChildren(parent: Element, children: Node[]): void {
  const old = parent.childNodes
  const isSame = old.length === children.length && children.every((child, i) => child.isEqualNode(old[i] ?? null))
  if (!isSame) parent.replaceChildren(...children)
}

/** A row whose cells take the classes of the table's column heads. */
export function row(table: HTMLTableElement, cells: (Node | string)[]): HTMLTableRowElement {
  const heads = table.rows[0]?.cells
  return element('tr', '', ...cells.map((cell, i) => element('td', heads?.[i]?.className ?? '', cell)))
}

export function bodyOf(table: HTMLTableElement): HTMLTableSectionElement {
  return table.tBodies[0] ?? table.createTBody()
}
