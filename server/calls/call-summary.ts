import { type Static, Type } from '@sinclair/typebox'
import { Evidence, Failover, Usage } from '../../providers/core/schema/events.js'
import { Nullable, Words } from '../../providers/core/schema/kit.js'

const word = Nullable(Type.String())

export const CallSummary = Type.Object(
  {
    id: Type.String(),
    caller: Type.String(),
    route: Type.String(),
    upstream: Type.String(),
    model: Type.String(),
    started_at: Type.String({ format: 'date-time' }),
    elapsed_ms: Type.Integer(),
    silent_ms: Type.Integer({ description: "Since the upstream's last byte, or until the call ended." }),
    verdict: Nullable(Words(['completed', 'incomplete', 'failed', 'interrupted'], 'Null while the call is open.')),
    reason: word,
    usage: Usage,
    evidence: Evidence,
    request_id: word,
    response_id: Nullable(Type.String({ description: "The provider's id for its reply." })),
    failovers: Type.Array(Failover),
    http_status: Nullable(Type.Integer()),
    provider_code: word,
    may_have_been_billed: Type.Boolean({ description: 'Asking again could pay for one generation twice.' }),
  },
  { description: 'How a call stands. It holds no content.' },
)

export type CallSummary = Static<typeof CallSummary>
