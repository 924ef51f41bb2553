name: lastword

services:
  lastword:
    build: ../..
    image: lastword:local
    restart: unless-stopped
    ports:
      - "127.0.0.1:5278:5278"
    volumes:
      - ./lastword.yaml:/etc/lastword/lastword.yaml:ro
    secrets: [token, anthropic-key]
    # Keep this above drain_seconds. The default is 10 s.
    stop_grace_period: 900s
    # lastword fits its budget for requests and answers, limits.memory_mib, to this.
    mem_limit: 2g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      nofile: 65536
    logging:
      driver: local

# Compose mounts these with the owner and mode that they have here, and user 1000 must be able to read them.
secrets:
  token:
    file: ./secrets/token
  anthropic-key:
    file: ./secrets/anthropic-key
