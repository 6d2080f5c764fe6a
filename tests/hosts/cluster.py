"""What these tests share: namespaces, jobs in the background, and reports as JSON."""

import contextlib
import json
import os
import signal
import subprocess
import time

import pytest

from support import ENVIRONMENT, nacre, run


def needs_namespaces(*options):
    if run("unshare", *options, "true", status=None).returncode != 0:
        pytest.skip(f"'unshare {' '.join(options)}' is not allowed here")


def report(*options):
    return json.loads(nacre("report", "run", "--json", *options).stdout)


def eventually(condition):
    """Returns the first true value."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


@contextlib.contextmanager
def background(*command, processes=1, env=None):
    """Runs a job in which each process prints its pid. Yields the job and those."""
    pids = []
    with subprocess.Popen(list(map(str, command)), env={**ENVIRONMENT, **(env or {})}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          start_new_session=True) as job:
        try:
            pids += (int(job.stdout.readline()) for _ in range(processes))
            yield job, pids
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)
                for pid in pids:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
