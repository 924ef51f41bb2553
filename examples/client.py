"""Usage: python3 examples/client.py [MODEL] [PROMPT]"""

import contextlib
import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request
import uuid

ADDRESS = os.environ.get("LASTWORD_URL") or "127.0.0.1:5278"
BASE_URL = ADDRESS if "://" in ADDRESS else "http://" + ADDRESS
AUTHORIZATION = {"Authorization": "Bearer " + os.environ.get("LASTWORD_TOKEN", "")}
VERDICTS = ("completed", "incomplete", "failed", "interrupted")
# The seconds before each try to rejoin a call. Make the list as long as the outages that you expect.
PAUSES = (0.1, 1, 2, 4)


def frames(response):
    """Yields each frame's id and event. A frame that never gets its blank line was cut, and is dropped."""
    fields = {}
    for line in response:
        if line != b"\n":
            name, _, value = line.partition(b": ")
            fields[name] = value
        elif b"data" in fields:
            yield fields.get(b"id", b"").decode().strip(), json.loads(fields[b"data"])
            fields = {}


def events(body, headers):
    """Yields a call's events. After a lost connection it goes on where it left off."""
    failures = 0
    while True:
        request = urllib.request.Request(BASE_URL + "/v1/stream", json.dumps(body).encode(), headers)
        try:
            with urllib.request.urlopen(request, timeout=None) as response:
                for event_id, event in frames(response):
                    if event_id:
                        headers["Last-Event-ID"] = event_id
                    failures = 0
                    yield event
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and "Last-Event-ID" not in headers:
                finish(1, f"rejected: {error.read().decode()}")
            print(f"\n{error}", end="", file=sys.stderr)
        # Without an event's id, a daemon that has restarted could not tell that this is no new call.
        if "Last-Event-ID" not in headers or failures == len(PAUSES):
            return
        time.sleep(PAUSES[failures])
        failures += 1


def call(body):
    """Prints the text as it arrives. Returns the verdict, or None if there was none."""
    # With a key the call outlives its connection, and the same request joins it instead of starting another.
    headers = {**AUTHORIZATION, "Idempotency-Key": str(uuid.uuid4())}
    call_id = None
    try:
        for event in events(body, headers):
            if event["type"] == "start":
                call_id = event["id"]
            elif event["type"] == "text":
                print(event["text"], end="", flush=True)
            elif event["type"] in VERDICTS:
                return event
    except KeyboardInterrupt:
        # Leaving does not stop a call that has a key, so Ctrl-C must cancel it. The key leads to the call's replica.
        if call_id:
            cancel = urllib.request.Request(f"{BASE_URL}/v1/calls/{call_id}", None, headers, method="DELETE")
            with contextlib.suppress(OSError):
                urllib.request.urlopen(cancel, timeout=2).close()
        sys.exit(130)
    return None


def finish(code, line):
    print(f"\n{line}", file=sys.stderr)
    sys.exit(code)


# A delta may end in half a character, and a console may lack some.
sys.stdout.reconfigure(errors="replace")
model = sys.argv[1] if len(sys.argv) > 1 else "demo/hello"
prompt = sys.argv[2] if len(sys.argv) > 2 else "Hi"
verdict = call({"model": model, "messages": [{"role": "user", "content": prompt}]})

if verdict is None:
    finish(4, "no verdict: the connection to lastword was lost. Treat the call as interrupted.")
elif verdict["type"] == "completed":
    finish(0, f"completed: {verdict['reason']}")
elif verdict["type"] == "incomplete":
    finish(2, f"incomplete: {verdict['reason']}. The text above is not the whole answer.")
elif verdict["type"] == "failed":
    finish(3, f"failed: {verdict['reason']}. {verdict['failure']['detail']}")
else:
    finish(4, f"interrupted: {verdict['reason']}. A retry may bill twice.")
