#!/usr/bin/env bash
# Usage: bash examples/client.sh [MODEL] [PROMPT]. Needs curl and jq.
set -u

body=$(jq -n --arg model "${1:-demo/hello}" --arg prompt "${2:-Hi}" \
  '{model: $model, messages: [{role: "user", content: $prompt}]}')

# -N passes each event on as it arrives. curl does not limit a transfer's time unless told to.
call() {
  curl -sSN "${LASTWORD_URL:-http://127.0.0.1:5278}/v1/stream" \
    -H "Authorization: Bearer ${LASTWORD_TOKEN:-}" --data-binary @- <<<"$body"
}

finish() {
  printf '\n%s\n' "$2" >&2
  exit "$1"
}
field() { jq -j "$1" <<<"$data"; }

event='' data=''
# `read` fails on a last line without its newline, so half an event is never used.
while IFS= read -r line; do
  case $line in
    'event: '*) event=${line#event: } ;;
    'data: '*) data=${line#data: } ;;
    '')
      case $event in
        text) field .text ;;
        completed) finish 0 "completed: $(field .reason)" ;;
        incomplete) finish 2 "incomplete: $(field .reason). The text above is not the whole answer." ;;
        failed) finish 3 "failed: $(field .reason). $(field .failure.detail)" ;;
        interrupted) finish 4 "interrupted: $(field .reason). A retry may bill twice." ;;
      esac
      ;;
  esac
done < <(call)

# A refused request gets one line of JSON in place of a stream.
[[ $line == '{"error"'* ]] && finish 1 "rejected: $line"
finish 4 'no verdict: the connection to lastword was lost. Treat the call as interrupted.'
