// Writes version 3 of GGUF, the model format of llama.cpp and Ollama, with 32-bit float tensors.

const TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 }
const FLOAT32_TENSOR = 0
const ALIGNMENT = 32

const bytesOf = (typedArray) => Buffer.from(typedArray.buffer)
const uint32 = (value) => bytesOf(Uint32Array.of(value))
const uint64 = (value) => bytesOf(BigUint64Array.of(BigInt(value)))
const aligned = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT)

const ENCODERS = {
  uint32,
  int32: uint32,
  float32: (value) => bytesOf(Float32Array.of(value)),
  bool: (value) => Buffer.of(value ? 1 : 0),
  string: (value) => Buffer.concat([uint64(Buffer.byteLength(value)), Buffer.from(value)]),
}

function typeOf(value, integers) {
  if (typeof value === 'number') return Number.isInteger(value) ? integers : 'float32'
  return typeof value === 'string' ? 'string' : 'bool'
}

function entry([key, value]) {
  const isList = Array.isArray(value)
  const type = isList ? typeOf(value[0], 'int32') : typeOf(value, 'uint32')
  const head = isList ? [uint32(TYPES.array), uint32(TYPES[type]), uint64(value.length)] : [uint32(TYPES[type])]
  return [ENCODERS.string(key), ...head, ...[value].flat().map(ENCODERS[type])]
}

/** Each tensor is `{ name, shape, values }`, with the fastest dimension first. */
export function gguf(metadata, tensors) {
  const entries = Object.entries(metadata)
  const head = [
    Buffer.from('GGUF'),
    uint32(3),
    uint64(tensors.length),
    uint64(entries.length),
    ...entries.flatMap(entry),
  ]
  const data = []
  let offset = 0
  for (const { name, shape, values } of tensors) {
    head.push(ENCODERS.string(name), uint32(shape.length), ...shape.map(uint64), uint32(FLOAT32_TENSOR), uint64(offset))
    data.push(aligned(bytesOf(values)))
    offset += data.at(-1).length
  }
  return Buffer.concat([aligned(Buffer.concat(head)), ...data])
}
