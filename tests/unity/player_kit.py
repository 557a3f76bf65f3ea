"""What both stand-in players share: their options, their journal, their one connection, and their faults."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import grpc

OPTIONS = json.loads(sys.argv[1])


def note(**entry):
    with Path(OPTIONS["journal"]).open("a") as journal:
        print(json.dumps(entry), file=journal)


def argument(flag):
    return sys.argv[sys.argv.index(flag) + 1]


def log(line):
    with Path(argument("-logFile")).open("a") as file:
        print(line, file=file)


def dial(port_flag, method):
    """A function from bytes to bytes, which calls the port that this player was given."""
    note(pid=os.getpid(), arguments=sys.argv[2:], port=int(argument(port_flag)), relay=os.getppid())
    log("the stand-in has started")
    if OPTIONS.get("children"):
        for apart in (False, sys.platform == "linux"):
            note(pid=subprocess.Popen(["sleep", "60"], start_new_session=apart).pid)
    misbehave("start")
    return grpc.insecure_channel(f"127.0.0.1:{argument(port_flag)}").unary_unary(method)


def misbehave(moment):
    """The option `fault` is a moment ("start", a step's number, or "quit") and what to do then."""
    when, what = OPTIONS.get("fault", (None, None))
    if when == moment:
        log(f"about to {what}")
        if what == "hang":
            time.sleep(60)
        if what == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        sys.exit(3)
