# Install as /etc/lastword/lastword.yaml. Each file named here is a LoadCredential= name in the unit.
upstreams:
  anthropic: { api_key_file: anthropic-key }
token_file: token
# A little below the unit's TimeoutStopSec.
drain_seconds: 890
