/** The clouds' endpoints. Each is also the name of a dialect. */
export type PlatformName = 'bedrock' | 'bedrock-anthropic' | 'vertex' | 'vertex-anthropic' | 'azure-anthropic'
