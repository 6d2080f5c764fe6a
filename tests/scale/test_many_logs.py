"""A run may have more logs than the kernel lets one process map."""

import os
import pathlib
import shutil

import pytest

from support import LONG, nacre


@pytest.mark.skipif(not LONG, reason="set NACRE_LONG=1 to run it")
def test_all_logs_are_read_or_the_limit_is_named(tmp_path):
    count = int(pathlib.Path("/proc/sys/vm/max_map_count").read_text()) + 100
    if count > 100_000:
        pytest.skip("this host allows too many mappings")
    nacre("record", "-o", tmp_path / "run", "true")
    [log] = (tmp_path / "run" / "logs").iterdir()
    # A file system limits the links to one file.
    copies = [shutil.copy(log, tmp_path / f"copy{i}") for i in range(4)]
    for i in range(count):
        os.link(copies[i % len(copies)], log.with_suffix(f".{i}.log"))
    report = nacre("report", tmp_path / "run")
    assert "left out" not in report.stdout + report.stderr

    for copy in copies:
        os.truncate(copy, 1 << 20)
    assert "sysctl vm.max_map_count=" in nacre("report", tmp_path / "run", status=1).stderr
