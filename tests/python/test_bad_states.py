"""A sample may land anywhere in the interpreter. Its path must be one that the program has."""

import ast
import os
import re
import shutil

import pytest

import support
from pythons import FAMILIES, KNOWN, PROGRAMS, SYSTEM, each, names, record

CHURN = PROGRAMS / "churn.py"
CALLED_FROM_ANYWHERE = {"__del__", "handler"}
DAEMON = 1
THREAD_FUNCTIONS = {"churn", "linger"}


def faults_of(rows):
    source = CHURN.read_text()
    callees = {number: line.partition("# > ")[2].split()
               for number, line in enumerate(source.split("\n"), 1)}
    lines = {node.name: range(node.lineno - len(node.decorator_list), node.end_lineno + 1)
             for node in ast.walk(ast.parse(source)) if hasattr(node, "decorator_list")}
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef):
            callees[node.lineno] = [node.name]
    lines["<module>"] = range(1, len(callees))
    for row in rows:
        ours = [frame._replace(name=frame.name.rpartition(".")[2])
                for frame in row.path if frame.file == CHURN.name and frame.line]
        if ours and any(re.match(r"_?Py[A-Z_]|(lib)?python\d", name) for name in names(row)):
            yield "the interpreter shows", row
        if any(frame.line not in lines.get(frame.name, ()) for frame in ours):
            yield "a line is outside its function", row
        if any(callee.name not in {*callees[caller.line], *CALLED_FROM_ANYWHERE}
               for caller, callee in zip(ours, ours[1:])):
            yield "no such call is made", row
        if ours and row.path[0].name != "[partial]" and ours[0].name not in CALLED_FROM_ANYWHERE:
            if not (row.path[0].name == "<module>" if row.thread == 0 else
                    row.path[0].name.endswith("_bootstrap") and ours[0].name in THREAD_FUNCTIONS):
                yield "the root is missing", row


def check_churn(folder, python, seconds):
    """Returns how many samples are partial, and how many there are."""
    output, rows = record(folder, python.path, "-S", CHURN, seconds, options=("--rate", 20000))
    assert output == "done\n"
    assert list(faults_of(row for row in rows if row.metric in ("samples", "visits")))[:3] == []
    # What the daemon thread does after shutdown has freed its state is rightly partial.
    samples = [row for row in rows if row.metric == "samples" and row.thread != DAEMON]
    count = sum(row.value for row in samples)
    partial = sum(row.value for row in samples if row.path[0].name == "[partial]")
    assert sum(row.value for row in samples if "churn" in names(row)) > count / 10
    return partial, count


@each(FAMILIES)
def test_no_frame_is_invented(tmp_path, python):
    partial, count = check_churn(tmp_path, python, 0.15)
    assert partial <= 0.001 * count + 5


@pytest.mark.skipif(not support.LONG, reason="takes minutes; set NACRE_LONG=1")
@each(KNOWN)
def test_few_samples_are_partial_in_long_runs(tmp_path, python):
    rounds = []
    for round_ in range(int(os.environ.get("NACRE_ROUNDS", 24))):
        (tmp_path / str(round_)).mkdir()
        rounds.append(check_churn(tmp_path / str(round_), python, 5))
        shutil.rmtree(tmp_path / str(round_))
    partial, count = map(sum, zip(*rounds))
    print(f"{python.path}: {partial:.0f} of {count:.0f} samples are partial")
    assert partial <= 0.001 * count


@each([python for python in FAMILIES if python.minor >= 11])
def test_shutdown_leaves_the_frames_of_a_daemon_thread(tmp_path, python):
    """The agent relies on it. A frame object holds its frame's address in its fourth word."""
    watcher = support.compile_program("gcc", PROGRAMS / "abandoned.c", tmp_path / "watcher.so",
                                      "-shared", "-fPIC")
    script = ("import ctypes, sys, threading, time\n"
              f"watched = ctypes.c_size_t.in_dll(ctypes.CDLL('{watcher}'), 'watched')\n"
              "def down(n):\n"
              "    if n: down(n - 1)\n"
              "    watched.value = ctypes.c_size_t.from_address(id(sys._getframe()) + 24).value\n"
              "    time.sleep(99)\n"
              "threading.Thread(target=down, args=(500,), daemon=True).start()\n"
              "while not watched.value: time.sleep(0.001)")
    assert support.run(python.path, "-S", "-c", script).stdout == "mapped\n"


def test_samples_slower_than_their_period_leave_the_program_time_to_end(tmp_path):
    script = ("import sys; sys.setrecursionlimit(9999)\n"
              "def down(n): return list(map(down, [n - 1])) if n else sum(range(300000))\n"
              "down(400); print('done')")
    assert support.nacre("record", "-o", tmp_path / "run", "--rate", 20000, SYSTEM, "-S", "-c",
                         script).stdout == "done\n"


def test_a_stack_that_is_too_deep_keeps_its_innermost_frames(tmp_path):
    script = ("import sys, time; sys.setrecursionlimit(9999)\n"
              "def down(n): return down(n - 1) if n else time.sleep(1e-6)\n"
              "down(3000)")
    _, rows = record(tmp_path, SYSTEM, "-S", "-c", script)
    (row,) = (row for row in rows if row.metric == "visits" and "down" in names(row))
    assert names(row)[0] == "[partial]" and set(names(row)[1:-1]) == {"down"}
    assert len(row.path) > 300
