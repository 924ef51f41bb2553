import { dig, type JsonObject } from '../core/json.js'

const CLIENT_CALLS = new Set([
  'function_call',
  'custom_tool_call',
  'local_shell_call',
  'apply_patch_call',
  'computer_call',
  'mcp_approval_request',
])
export const HOSTED_CALLS = [
  'web_search_call',
  'file_search_call',
  'code_interpreter_call',
  'image_generation_call',
  'mcp_call',
] as const

/** Whether the client acts on an output item, so that it must not see the item unless the answer is whole. */
export function isClientCall(item: JsonObject): boolean {
  const { type, execution } = item
  if (typeof type !== 'string' || HOSTED_CALLS.some((hosted) => hosted === type)) return false
  if (CLIENT_CALLS.has(type)) return true
  if (type === 'shell_call') return (dig(item, 'environment', 'type') ?? 'local') === 'local'
  if (execution != null) return execution === 'client'
  // A kind of call that is newer than this list shows itself by the id that its result would answer.
  return type.endsWith('_call') && Boolean(item.call_id)
}
