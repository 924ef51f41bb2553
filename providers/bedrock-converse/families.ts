import type { Effort } from '../core/schema/request.js'

/** How one family of models differs behind the common Converse API. */
export interface Family {
  /** Claude's own rules for thinking, sampling, schemas and the output limit apply. */
  isClaude: boolean
  /** It may reason without being asked to, so sending no setting does not switch that off. */
  reasonsUnasked: boolean
  /** The effort levels that the family takes, and its spelling of one in `additionalModelRequestFields`. */
  effort?: { levels: Effort[]; spell(level: Effort): object }
  /** Whether earlier reasoning goes back with its signature. With `required`, unsigned reasoning is left out. */
  signature: 'required' | 'if-given' | 'never'
  /** What a cache point may follow. `tool-blocks` are the calls and results in messages. */
  cachePoints: ('tools' | 'system' | 'messages' | 'tool-blocks')[]
  takesToolChoice: boolean
  /** Bedrock has been seen to refuse `strict` for it. An agent's request then does without. */
  mayRefuseStrict?: boolean
  /** A tool result may have `status`. If not, its text says that it is an error. */
  takesResultStatus: boolean
  takesImagesInResults: boolean
  /** The kinds of block that may follow tool results in their message. */
  besideResults: ('text' | 'image' | 'document')[]
}

/** For a model whose name does not tell, such as the ARN of an application's inference profile. */
const UNKNOWN: Family = {
  isClaude: false,
  reasonsUnasked: true,
  signature: 'if-given',
  cachePoints: [],
  takesToolChoice: true,
  takesResultStatus: true,
  takesImagesInResults: true,
  besideResults: ['text', 'image'],
}
const OTHER: Family = { ...UNKNOWN, signature: 'never', takesImagesInResults: false }
const LEVELS: Effort[] = ['low', 'medium', 'high']

const CLAUDE: Family = {
  ...UNKNOWN,
  isClaude: true,
  signature: 'required',
  cachePoints: ['tools', 'system', 'messages', 'tool-blocks'],
}

const NOVA: Family = {
  ...OTHER,
  reasonsUnasked: false,
  cachePoints: ['system', 'messages'],
  takesImagesInResults: true,
  besideResults: ['text', 'image', 'document'],
}

/** The first row whose pattern is found in the model's id applies. */
const FAMILIES: [RegExp, Family][] = [
  [/claude-[a-z]+-5/, { ...CLAUDE, mayRefuseStrict: true }],
  [/anthropic\.|claude/, CLAUDE],
  [
    /amazon\.nova-2/,
    {
      ...NOVA,
      effort: {
        levels: LEVELS,
        spell: (level) => ({ reasoningConfig: { type: 'enabled', maxReasoningEffort: level } }),
      },
    },
  ],
  [/amazon\.nova/, NOVA],
  [/gpt-oss|kimi|glm/, { ...OTHER, effort: { levels: LEVELS, spell: (level) => ({ reasoning_effort: level }) } }],
  [
    /openai\./,
    {
      ...OTHER,
      effort: { levels: ['none', ...LEVELS, 'xhigh'], spell: (level) => ({ reasoning: { effort: level } }) },
    },
  ],
  [/meta\.llama/, { ...OTHER, reasonsUnasked: false, takesToolChoice: false, besideResults: [] }],
  [/mistral\./, { ...OTHER, besideResults: [] }],
  [/writer\./, { ...OTHER, takesResultStatus: false }],
  [/(ai21|amazon|cohere|deepseek|google|minimax|nvidia|qwen)\./, OTHER],
]

export function familyOf(model: string): Family {
  return FAMILIES.find(([pattern]) => pattern.test(model))?.[1] ?? UNKNOWN
}
