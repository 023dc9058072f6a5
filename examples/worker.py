"""A worker in Python: it claims tasks through the agent-teams command until none is ready.

Each task's description names a file, and its result is that file's number of lines.

    agent-teams team create review
    agent-teams task add "Count the README" --description README.md
    python3 worker.py --team review
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait


class TeamsError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


def agent_teams(*args, stdin=""):
    """Runs one command, with this script's own options (--team, --root, --as), and returns its JSON."""
    command = ["agent-teams", "--json", "--as", "py-worker", *sys.argv[1:], *args]
    run = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
    if run.returncode != 0:
        # The error is the last line of stderr. Any lines before it are warnings.
        raise TeamsError(**json.loads(run.stderr.splitlines()[-1]))
    sys.stderr.write(run.stderr)
    return json.loads(run.stdout)


def work(task):
    with open(task["description"], "rb") as file:
        return {"lines": sum(1 for _ in file)}


# With a lease, another worker takes the task over if this one dies.
while task := agent_teams("task", "claim", "--lease", "60s"):
    try:
        with ThreadPoolExecutor() as pool:
            job = pool.submit(work, task)
            while not wait([job], timeout=20).done:
                agent_teams("task", "renew", task["id"])
        if error := job.exception():
            agent_teams("task", "fail", task["id"], "--error", "-", stdin=str(error))
            print("failed", task["id"])
        else:
            agent_teams("task", "done", task["id"], "--result-json", "-", stdin=json.dumps(job.result()))
            print("done", task["id"])
    except TeamsError as refusal:
        if refusal.code != "CLAIM_LOST":
            raise
        print("lost", task["id"])
