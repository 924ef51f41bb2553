"""Usage: python3 examples/client.py [MODEL] [PROMPT]"""

import http.client
import json
import os
import sys
import urllib.error
import urllib.request

VERDICTS = ("completed", "incomplete", "failed", "interrupted")


def call(body):
    """Prints the text as it arrives. Returns the verdict, or None if there was none."""
    request = urllib.request.Request(
        os.environ.get("LASTWORD_URL", "http://127.0.0.1:5278") + "/v1/stream",
        data=json.dumps(body).encode(),
        headers={"Authorization": "Bearer " + os.environ.get("LASTWORD_TOKEN", "")},
    )
    try:
        with urllib.request.urlopen(request, timeout=None) as response:
            for line in response:
                # A line without its newline was cut.
                if not (line.startswith(b"data: ") and line.endswith(b"\n")):
                    continue
                event = json.loads(line[len(b"data: ") :])
                if event["type"] == "text":
                    print(event["text"], end="", flush=True)
                elif event["type"] in VERDICTS:
                    return event
    except urllib.error.HTTPError as error:
        finish(1, f"rejected: {error.read().decode()}")
    except (OSError, http.client.HTTPException) as error:
        print(f"\n{error}", end="", file=sys.stderr)
    return None


def finish(code, line):
    print(f"\n{line}", file=sys.stderr)
    sys.exit(code)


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
