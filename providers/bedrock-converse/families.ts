import type { Effort } from '../core/schema/request.js'

/** How one family of models differs behind the common Converse API. */
export interface Family {
  /** Claude's own rules for thinking, sampling, strict tools and the output limit apply. */
  isClaude: boolean
  /** It may reason without being asked to, so sending no setting does not switch that off. */
  reasonsUnasked: boolean
  /** The effort levels that the family takes, and its spelling of one in `additionalModelRequestFields`. */
  effort?: { levels: Effort[]; spell(level: Effort): object }
  /** At the effort `high` it takes neither an output limit nor sampling settings. */
  highStandsAlone?: boolean
  /** Whether earlier reasoning goes back with its signature. With `required`, unsigned reasoning is left out. */
  signature: 'required' | 'if-given' | 'never'
  /** What a cache point may follow. `tool-blocks` are the calls and results in messages. */
  cachePoints: ('tools' | 'system' | 'messages' | 'tool-blocks')[]
  takesToolChoice: boolean
  /** The settings that Bedrock has been seen to refuse for it. An agent's request does without them. */
  refuses: ('strict' | 'stop' | 'temperature' | 'top_p')[]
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
  refuses: [],
  takesResultStatus: true,
  takesImagesInResults: true,
  besideResults: ['text', 'image'],
}
const OTHER: Family = { ...UNKNOWN, signature: 'never', takesImagesInResults: false }
const LEVELS: Effort[] = ['low', 'medium', 'high']

const OPEN_WEIGHTS: Family = { ...OTHER, refuses: ['stop'] }
const OPEN_REASONER: Family = {
  ...OPEN_WEIGHTS,
  effort: { levels: LEVELS, spell: (level) => ({ reasoning_effort: level }) },
}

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
  refuses: ['strict'],
  takesImagesInResults: true,
  besideResults: ['text', 'image', 'document'],
}

/** The first row whose pattern is found in the model's id applies. */
const FAMILIES: [RegExp, Family][] = [
  [/claude-[a-z]+-(?:5|4-[178]\b)/, { ...CLAUDE, refuses: ['strict'] }],
  [/anthropic\.|claude/, CLAUDE],
  [
    /amazon\.nova-2/,
    {
      ...NOVA,
      highStandsAlone: true,
      effort: {
        levels: LEVELS,
        spell: (level) => ({ reasoningConfig: { type: 'enabled', maxReasoningEffort: level } }),
      },
    },
  ],
  [/amazon\.nova/, NOVA],
  [/kimi-k3/, { ...OPEN_REASONER, refuses: ['stop', 'temperature', 'top_p'] }],
  [/gpt-oss|kimi|glm/, OPEN_REASONER],
  [
    /openai\./,
    {
      ...OTHER,
      refuses: ['strict', 'stop', 'temperature', 'top_p'],
      effort: { levels: ['none', ...LEVELS, 'xhigh'], spell: (level) => ({ reasoning: { effort: level } }) },
    },
  ],
  [/xai\./, { ...OTHER, refuses: ['strict', 'stop', 'temperature', 'top_p'] }],
  [/meta\.llama/, { ...OTHER, reasonsUnasked: false, takesToolChoice: false, refuses: ['strict'], besideResults: [] }],
  [/mistral\.(?:devstral|magistral|ministral|mistral-large-3|voxtral)/, { ...OPEN_WEIGHTS, besideResults: [] }],
  [/mistral\./, { ...OTHER, refuses: ['strict'], besideResults: [] }],
  [/writer\./, { ...OTHER, refuses: ['strict'], takesResultStatus: false, besideResults: [] }],
  [/deepseek\.v3|(?:google|minimax|nvidia|qwen)\./, OPEN_WEIGHTS],
  [/(?:ai21|amazon|cohere|deepseek)\./, { ...OTHER, refuses: ['strict'] }],
]

export function familyOf(model: string): Family {
  return FAMILIES.find(([pattern]) => pattern.test(model))?.[1] ?? UNKNOWN
}
