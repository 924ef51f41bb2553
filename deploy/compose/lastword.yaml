upstreams:
  anthropic: { api_key_file: /run/secrets/anthropic-key }
token_file: /run/secrets/token
# A little below stop_grace_period.
drain_seconds: 890
