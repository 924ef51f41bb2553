/** Google's own lists call a model `models/<id>`, and people copy that. */
export function bareName(model: string): string {
  return model.replace(/^models\//, '')
}

/** The look-up does not tell a model's generation. A name that has none is taken for a recent model's. */
export function generationOf(model: string): number {
  return Number(/gemini-(\d+(?:\.\d)?)\b/.exec(model)?.[1] ?? Number.POSITIVE_INFINITY)
}
