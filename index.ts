// Types alone: lastword is called over HTTP, so importing the package runs nothing.
export type { RejectionCode } from './providers/core/rejection.js'
export type {
  Delta,
  Event,
  Evidence,
  Failover,
  Failure,
  Start,
  Usage,
  Verdict,
} from './providers/core/schema/events.js'
export type { Answer, InputPart, Message, Part, ToolCallPart } from './providers/core/schema/messages.js'
export type { Request, Tool } from './providers/core/schema/request.js'
