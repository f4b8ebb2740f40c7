import os
import signal
import subprocess
import sys
from contextlib import suppress


def test_workers_end_when_their_import_is_killed():
    script = """if True:
        import os, time
        from descant_engine import parallel
        parallel.TRIAL_SECONDS = parallel.WORTHWHILE_SECONDS = -1
        def work(job):
            print(os.getpid(), flush=True)
            time.sleep(60 * (job > 1))
        parallel.map_processes(work, range(20), "", lambda *_: None)
    """
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            workers = [int(process.stdout.readline()) for _ in range(3)]
            assert workers[-1] != process.pid or os.cpu_count() == 1
            process.kill()
            process.communicate(timeout=20)  # The pipe closes when the last worker has gone.
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
