"""A worker in Python. Each task's description names a file, and its result is that file's number of lines.

    agent-teams run --as py-worker --claim "^Count " --output json -- python3 worker.py
"""
import json
import sys

turn = json.load(sys.stdin.buffer)
if turn["type"] == "task":
    with open(turn["task"]["description"], "rb") as file:
        print(json.dumps({"lines": sum(1 for _ in file)}))
else:
    print('Create a task called "Count ..." with a file as its description.')
