import type { RequestReader } from '../core/reading/api.js'
import { Places } from '../core/reading/places.js'
import { readRequest } from '../core/schema/request.js'

export const nativeReader: RequestReader = {
  places: Places.of({
    text: [
      'messages[].content',
      'messages[].content[].text',
      'messages[].content[].url',
      'messages[].content[].arguments',
      'tools[].description',
    ],
    exact: ['tools[].parameters', 'output_schema', 'extra'],
  }),
  streamsByDefault: true,
  read: (body) => ({ request: body.parse(readRequest), leftOut: [], reply: {} }),
}
