"""Leads a team through one long-lived server, with nothing but the standard library."""
import itertools
import json
import subprocess
import sys

server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
ids = itertools.count(1)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)


def request(method, **params):
    send(id=next(ids), method=method, params=params)
    return json.loads(server.stdout.readline())["result"]


def call(name, **arguments):
    result = request("tools/call", name=name, arguments=arguments)
    if result.get("isError"):
        raise RuntimeError(result["content"][0]["text"])
    return result["structuredContent"]


request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "python", "version": "1"})
send(method="notifications/initialized")
task = call("create_task", subject="Count", metadata={"words": "één twee"})["task"]
call("assign_task", id=task["id"], owner="bot")
while (task := call("get_task", id=task["id"])["task"])["status"] != "completed":
    call("wait_for_messages")
server.stdin.close()
print(json.dumps({"result": task["result"], "rest": server.stdout.read(), "exit": server.wait()}))
