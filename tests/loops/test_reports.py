"""Loops in the reports of recorded runs, whose program has since been deleted."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from support import (ENVIRONMENT, NACRE, TESTS, compile_program, mpirun, nacre, run, table,
                     total, was_crowded)

SOURCE = TESTS / "loops" / "programs" / "solver.c"
LINES = {name: f"solver.c:{number}"
         for number, text in enumerate(SOURCE.read_text().split("\n"), 1)
         for name in re.findall(r"/\* (\w+ \w+) \*/", text)}
STEPS = f"loop in main ({LINES['loop steps']})"
SWEEPS = f"loop in solve ({LINES['loop sweeps']})"
CELLS = f"loop in relax ({LINES['loop cells']})"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program("mpicc.openmpi", SOURCE, tmp_path_factory.mktemp("loops") / "solver")


@pytest.fixture(scope="module")
def recorded(program):
    copy = shutil.copy(program, program.parent / "copy")
    run(*mpirun("openmpi", 2), NACRE, "record", "-o", program.parent / "run", copy)
    copy.unlink()
    return program.parent / "run"


def loops_of(path):
    return tuple(frame for frame in path if frame.startswith("loop in "))


def test_time_and_blame_lie_in_the_loops_across_inlining(recorded):
    rows = table(recorded, "--loops")
    assert {loops_of(row.path) for row in rows if CELLS in row.path} == {(STEPS, SWEEPS, CELLS)}
    assert total(rows, "samples", CELLS) > 0.6 * total(rows, "samples", SWEEPS) > 0
    assert total(rows, "visits", STEPS) == total(rows, "visits", "MPI_Barrier") == 10
    assert total(rows, "delay_barrier", CELLS, rank=1) > 0


def test_a_table_with_lines_is_the_same_less_the_loops(recorded):
    merged = {}
    for row in table(recorded, "--loops"):
        key = (row.metric, tuple(f for f in row.path if f not in loops_of(row.path)), *row[2:4])
        merged[key] = merged.get(key, 0) + row.value
    assert {row[:4]: row.value for row in table(recorded, "--lines")} == pytest.approx(merged)


def test_trees_show_loops_with_lines_only(recorded):
    down = nacre("report", recorded, "--top-down", "--lines", "--min", "0").stdout
    indents = [re.search(rf"^(.*){re.escape(loop)}$", down, re.M)
               for loop in (STEPS, SWEEPS, CELLS)]
    assert [len(found[1]) - len(indents[0][1]) for found in indents] == [0, 4, 8]
    up = nacre("report", recorded, "--bottom-up", "--lines", "--metric", "samples").stdout
    assert re.search(rf"inside {re.escape(CELLS)}\n.*from solve .*\n.*inside {re.escape(SWEEPS)}",
                     up)
    flat = nacre("report", recorded, "--flat", "--lines", "--metric", "samples").stdout
    counted = re.search(rf"^ *([\d,]+) .*{re.escape(SWEEPS)}$", flat, re.M)
    assert int(counted[1]) == total(table(recorded, "--loops"), "samples", SWEEPS)
    assert "loop in" not in nacre("report", recorded, "--top-down").stdout


def test_a_finding_names_its_loop(recorded):
    findings = json.loads(nacre("report", recorded, "--json").stdout)["findings"]
    loops = [finding["loop"] for finding in findings if finding["function"] == "relax"]
    if not loops and was_crowded(recorded):
        pytest.skip("on busy cores the waiting is blamed on their sharing")
    assert f"solver.c:{loops[0]['line']}" == LINES["loop cells"]
    assert f"in the loop at {LINES['loop cells']}\n" in nacre("report", recorded).stdout


def test_workers_agree_on_loops(recorded):
    shared = run(*mpirun("openmpi", 2), NACRE, "report", recorded, "--tsv", "--loops").stdout
    assert shared == nacre("report", recorded, "--tsv", "--loops").stdout


def test_without_saved_loops_only_the_same_file_gives_them(recorded, program, tmp_path):
    bare = shutil.copytree(recorded, tmp_path / "run", ignore=shutil.ignore_patterns("loops"))
    assert table(bare) and not any(CELLS in row.path for row in table(bare, "--loops"))
    copy = shutil.copy(program, program.parent / "copy")
    try:
        assert total(table(bare, "--loops"), "samples", CELLS) > 0
    finally:
        copy.unlink()


def test_a_killed_recording_has_its_loops(program, tmp_path):
    copy, folder = shutil.copy(program, tmp_path / "copy"), tmp_path / "run"
    # Each function's record holds its address.
    address = re.search(r"^(\w+) t solve", run("nm", copy).stdout, re.M)[1]
    start = int(address, 16).to_bytes(8, "little")
    command = [NACRE, "record", "-o", folder, copy, tmp_path / "never"]
    with subprocess.Popen(command, start_new_session=True,
                          env={**ENVIRONMENT, "OMPI_MCA_ess_singleton_isolated": "1"}) as record:
        try:
            deadline = time.monotonic() + 60
            while time.monotonic() < deadline and not any(
                    start in saved.read_bytes() for saved in folder.glob("loops/*")):
                time.sleep(0.05)
            time.sleep(0.2)
        finally:
            os.killpg(record.pid, signal.SIGKILL)
    copy.unlink()
    assert total(table(folder, "--loops"), "samples", SWEEPS) > 0
