"""Commands that run at the same time keep out of each other's way."""

import concurrent.futures
import glob
import os

from readers import RELEASED, contents
from support import nacre, table, total


def at_once(*commands):
    with concurrent.futures.ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(lambda words: nacre(*words, status=None), commands))


def copying(size):
    return ["dd", "if=/dev/zero", "of=/dev/null", f"bs={size}", "count=1", "status=none"]


def test_recordings_in_one_directory_get_a_run_each():
    sizes = [1001, 1002, 1003, 1004]
    results = at_once(*(["record", *copying(size)] for size in sizes))
    runs = [result.stderr.split()[-1] for result in results]
    assert sorted(runs) == sorted(glob.glob("*"))
    assert [total(table(run), "io_bytes_written") for run in runs] == sizes


def test_one_of_several_recordings_gets_a_named_run():
    sizes = [1001, 1002, 1003, 1004]
    results = at_once(*(["record", "-o", "run", *copying(size)] for size in sizes))
    [winner] = [size for size, result in zip(sizes, results) if result.returncode == 0]
    assert sum("is in use" in result.stderr for result in results) == len(sizes) - 1
    assert total(table("run"), "io_bytes_written") == winner


def test_reports_on_one_run_agree_and_leave_it_alone(copy):
    page = ["report", copy, "--html", "both.html"]
    first, second, *pages = at_once(["report", copy], ["report", copy], page, page)
    assert first.stdout == second.stdout == nacre("report", copy, "--threads", 1).stdout
    assert [result.returncode for result in pages] == [0, 0]
    nacre("report", copy, "--html", "alone.html")
    assert contents("both.html") == contents("alone.html")
    assert contents(copy) == contents(RELEASED)
    assert sorted(os.listdir()) == ["alone.html", "both.html", "run"]
