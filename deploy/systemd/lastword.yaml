# Install as /etc/lastword/lastword.yaml. The files that it names are beside it.
upstreams:
  anthropic: { api_key_file: anthropic-key }
token_file: token
# A little below the unit's TimeoutStopSec.
drain_seconds: 890
