"""A sample may land anywhere in the interpreter. Its path must be one that the program has."""

import ast
import os
import re
import shutil

import pytest

import support
from pythons import FAMILIES, KNOWN, LONG, PROGRAMS, SYSTEM, each, names, record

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


def check_churn(folder, python, seconds, most_partial):
    output, rows = record(folder, python.path, "-S", CHURN, seconds, options=("--rate", 20000))
    assert output == "done\n"
    assert list(faults_of(row for row in rows if row.metric in ("samples", "visits")))[:3] == []
    # What the daemon thread does after shutdown has freed its frames is rightly partial.
    samples = [row for row in rows if row.metric == "samples" and row.thread != DAEMON]
    count = sum(row.value for row in samples)
    partial = sum(row.value for row in samples if row.path[0].name == "[partial]")
    print(f"{python.path}: {partial:.0f} of {count:.0f} samples are partial")
    assert sum(row.value for row in samples if "churn" in names(row)) > count / 3
    assert partial <= most_partial(count)


@each(FAMILIES)
def test_no_frame_is_invented(tmp_path, python):
    check_churn(tmp_path, python, 0.15, lambda count: 0.001 * count + 5)


@pytest.mark.skipif(not LONG, reason="takes minutes; set NACRE_LONG=1")
@each(KNOWN)
def test_few_samples_are_partial_in_long_runs(tmp_path, python):
    for round_ in range(int(os.environ.get("NACRE_ROUNDS", 24))):
        (tmp_path / str(round_)).mkdir()
        check_churn(tmp_path / str(round_), python, 5, lambda count: 0.001 * count)
        shutil.rmtree(tmp_path / str(round_))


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
