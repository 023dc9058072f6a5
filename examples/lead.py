"""Leads a team from Python: counts the lines of two files, and approves the last result. A second run repeats no work.

    python3 lead.py agent-teams mcp --as team-lead --team review
    agent-teams run --as py-worker --claim "^Count " --output json -- python3 worker.py
"""
import json
import subprocess
import sys

server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
    if "id" in message:
        answer = json.loads(server.stdout.readline() or sys.exit("The server has ended."))
        return answer.get("result") or sys.exit(answer["error"]["message"])


def call(name, **arguments):
    result = send(id=1, method="tools/call", params={"name": name, "arguments": arguments})
    return sys.exit(result["content"][0]["text"]) if result.get("isError") else result["structuredContent"]


client = {"name": "lead.py", "version": "1"}
send(id=0, method="initialize", params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
send(method="notifications/initialized")
count = {"result_schema": {"type": "object", "properties": {"lines": {"type": "integer"}}, "required": ["lines"]}}
graph = call("ensure_tasks", tasks=[
    {**count, "key": "worker", "subject": "Count the worker", "description": "worker.py"},
    {**count, "key": "lead", "subject": "Count the lead", "description": "lead.py", "blocked_by": ["worker"], "approval": "after"},
])
while not (wait := call("wait_for_tasks", ids=[task["id"] for task in graph["tasks"].values()], timeout_ms=500))["done"]:
    for task in wait["tasks"]:
        if task.get("state") == "awaiting-approval":
            call("approve_task", id=task["id"])
    for message in call("read_messages")["messages"]:
        if message["type"] in ("problem", "warning"):
            print(message.get("payload") or message["text"], file=sys.stderr)
        elif message["type"].endswith(("permission_request", "plan_approval_request")):
            call("answer_request", id=message["id"], approved=False, reason="Counting needs no permission.")
for task in wait["tasks"]:
    print(task["id"], task["outcome"], task.get("result", task.get("error", "")))
call("ack_messages")
server.communicate()
sys.exit(any(task["outcome"] != "completed" for task in wait["tasks"]))
