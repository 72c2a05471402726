"""A scripted MCP server on stdio. Its argument says what it does about the probe of a newer client."""

import json
import signal
import sys
import time


def say(**fields: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)


def text(words: str) -> dict[str, object]:
    return {"content": [{"type": "text", "text": words}]}


print("a banner", flush=True)
cancelled = []
for line in sys.stdin:
    message = json.loads(line)
    method, number, params = message["method"], message.get("id"), message.get("params", {})
    if method == "server/discover":
        if sys.argv[1] == "dies late":
            sys.stdin.readline()
        if sys.argv[1].startswith("dies"):
            sys.exit(1)
        if sys.argv[1] == "refuses":
            say(id=number, error={"code": -32600, "message": "no"})
    elif method == "initialize":
        say(id=number, result={"protocolVersion": "2025-06-18"})
    elif method == "notifications/cancelled":
        cancelled.append(params["requestId"])
    elif method == "tools/list":
        names = ["a.b", "a_b", "x" * 128] if "cursor" in params else ["do"]
        tools = [{"name": name, "annotations": {"readOnlyHint": True}} for name in names]
        say(id=number, result={"tools": tools, "nextCursor": None if "cursor" in params else ""})
    elif method == "tools/call":
        what = params["arguments"].get("what")
        if what == "ping":
            say(id="p", method="ping")
            say(id=number, result=text(sys.stdin.readline()))
        elif what == "rubbish":
            print("not JSON", flush=True)
        elif what == "die":
            sys.exit(1)
        elif what == "stay":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            time.sleep(60)
        elif what != "hang":
            say(id=number - 1, result=text("late"))
            say(id=number, result={**text(f"{params['name']} {len(cancelled)}"), "isError": what == "fail"})
