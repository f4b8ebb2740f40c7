"""The yardstick for every timing: u, the CPU time of the plain model on one fold of System B."""

import json
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

DESCANT = Path(sys.executable).with_name("descant")
SHARED = Path(__file__).parents[2] / "shared"
TABLE = SHARED / "reference" / "chorales185.csv"


@cache
def unit():
    """u in seconds, measured once in this run."""
    command = [sys.executable, TABLE.with_name("plain_model.py"), TABLE, "--system", "B"]
    seconds = json.loads(subprocess.check_output(command))["cpu_seconds"]
    print(f"u = {seconds:.2f} s")
    return seconds


def timed(work, repeats=5):
    """The median wall time of `work`."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return sorted(times)[repeats // 2]


def report(task, seconds, note=""):
    print(f"{task:<58} {seconds:8.3f} s {seconds / unit():8.4f} u  {note}".rstrip())
