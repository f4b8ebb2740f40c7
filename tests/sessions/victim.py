"""Works on a session in child processes, and kills each at a random moment.

Every action that returns is acknowledged on standard output.
"""

import itertools
import os
import random
import signal
import sys
import time

from descant_engine.compose.settings import Settings
from descant_sessions import Session


def act(session, table, name):
    session.corpora.add(name, [table])
    os.write(1, f"corpus {name}\n".encode())
    session.models.train(name, name, "B")
    os.write(1, f"model {name}\n".encode())
    made = session.composer.compose(f"{name}/m0", name, Settings(iterations=20), count=3)
    os.write(1, f"melody {made[-1].melody.name}\n".encode())
    session.studies.rate(made[-1].melody, 5, name)
    os.write(1, f"rated {made[-1].melody.name}\n".encode())


if __name__ == "__main__":
    path, table = sys.argv[1:]
    with Session(path) as session:
        act(session, table, "first")
        started = time.perf_counter()
        act(session, table, "second")
        round_trip = time.perf_counter() - started
    moments = random.Random(0)
    for life in range(30):
        # Two at once, as when the app and the shell share a session.
        children = []
        for twin in "ab":
            if not (child := os.fork()):
                for turn in itertools.count():
                    with Session(path) as session:
                        act(session, table, f"{twin}{life}x{turn}")
            children.append(child)
        time.sleep(moments.uniform(0, 2 * round_trip))
        for child in children:
            os.kill(child, signal.SIGKILL)
            assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "a child failed by itself"
