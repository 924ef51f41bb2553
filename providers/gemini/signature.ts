/** Gemini 3 wants a signature on each step's first call, and documents this one for calls that it did not make. */
export const PLACEHOLDER_SIGNATURE = 'skip_thought_signature_validator'
