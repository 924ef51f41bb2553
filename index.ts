// Types alone: lastword is called over HTTP, so importing the package runs nothing.
export type { RejectionCode } from './providers/rejection.js'
export type { Delta, Event, Evidence, Failure, Start, Usage, Verdict } from './providers/schema/events.js'
export type { Answer, InputPart, Message, Part, ToolCallPart } from './providers/schema/messages.js'
export type { Request, Tool } from './providers/schema/request.js'
