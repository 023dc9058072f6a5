"""The Python worker of overnight.js. It runs in the task's worktree, and counts the lines of the file in the task's input."""
import json
import sys

with open(json.load(sys.stdin.buffer)["task"]["input"]["path"], "rb") as file:
    print(json.dumps({"lines": sum(1 for _ in file)}))
