import type { Static, TSchema } from '@sinclair/typebox'
import type { ErrorObject, ValidateFunction } from 'ajv'
import { declareSchema } from './compile-schema.js'

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
}

/** A function that returns a valid value with its type, and throws `complain(sentence)` for any other. */
export function validator<T extends TSchema>(
  schema: T,
  subject: string,
  complain: (problem: string) => Error,
): (value: unknown) => Static<T> {
  const compile = declareSchema(schema)
  let validate: ValidateFunction | undefined
  return (value) => {
    validate ??= compile()
    const [error] = validate(value) ? [] : (validate.errors ?? [])
    if (error) throw complain(describe(error, subject))
    return value as Static<T>
  }
}

function describe(error: ErrorObject, subject: string): string {
  const { params, parentSchema } = error
  const field = (...more: string[]): string =>
    fieldName([...error.instancePath.split('/').slice(1), ...more]) || subject
  switch (error.keyword) {
    case 'required':
      return `${field(params.missingProperty)} is required`
    case 'additionalProperties':
      return `${field(params.additionalProperty)} is not a known field (known: ${Object.keys(parentSchema?.properties).join(', ')})`
    case 'discriminator': {
      const tags = parentSchema?.oneOf.map((variant: TSchema) => variant.properties[params.tag].const)
      return `${field(params.tag)} ${oneOf(tags, params.tagValue)}`
    }
    case 'enum':
      return `${field()} ${oneOf(params.allowedValues, error.data)}`
    case 'const':
      return `${field()} must be ${parentSchema?.description ?? params.allowedValue}`
    case 'type':
      return `${field()} must be ${[params.type]
        .flat()
        .flatMap((type: string) => TYPE_NAMES[type] ?? [])
        .join(' or ')}`
    case 'minItems':
    case 'minLength':
      return `${field()} must not be empty`
    case 'pattern':
      return `${field()} must be ${parentSchema?.description}`
    default:
      return `${field()} ${error.message}`
  }
}

function oneOf(words: unknown[], found: unknown): string {
  const mistake = typeof found === 'string' ? ` (it is ${JSON.stringify(found.slice(0, 60))})` : ''
  return `must be one of: ${words.filter((word) => word !== null).join(', ')}${mistake}`
}

function fieldName(path: string[]): string {
  const steps = path.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key.slice(0, 100).replaceAll('~1', '/')}`))
  return steps.join('').replace(/^\./, '')
}
