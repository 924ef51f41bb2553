import type { ContentBlock, ConverseStreamRequest } from '@aws-sdk/client-bedrock-runtime'
import type { Text } from '../core/building/text.js'

/**
 * A type of AWS's client, as it is written in JSON: bytes are base64, any free string may be a slice of the request,
 * and a field that takes any JSON is not checked.
 */
export type Wire<T> = null extends T ? unknown : WireValue<T>

type WireValue<T> = T extends Uint8Array
  ? Text
  : T extends string
    ? string extends T
      ? Text
      : T
    : T extends object
      ? { [K in keyof T]: Wire<T[K]> }
      : T

export type Block = Wire<ContentBlock>
/** The model is named in the URL. */
export type Body = Wire<Omit<ConverseStreamRequest, 'modelId'>>
