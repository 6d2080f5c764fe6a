"""Recorded runs. Each sleeps for 0.24 s in `slow`, beside 0.08 s in `quick`."""

import json
import pathlib

import pytest

from support import compile_program, mpirun, nacre, table, total, was_crowded

SOURCE = pathlib.Path(__file__).with_name("naps.c")


@pytest.fixture(name="record", scope="module")
def fixture_record(tmp_path_factory):
    folder = tmp_path_factory.mktemp("naps")
    program = compile_program("mpicc.openmpi", SOURCE, folder / "naps", "-fopenmp", "-pthread")

    def record(pattern, *options):
        run = folder / "".join((pattern, *options))
        if not run.exists():
            launcher = mpirun("openmpi", 2) if pattern == "mpi" else []
            nacre("record", "-o", run, *options, *launcher, program, pattern)
        return run
    return record


def gain(run, *changes):
    return json.loads(nacre("predict", run, "--json", *changes).stdout)["gain_seconds"]


@pytest.mark.parametrize("pattern", ["mpi", "openmp", "join", "barrier", "condition", "lock"])
def test_only_the_function_that_is_waited_for_gains(pattern, record):
    run = record(pattern)
    rows = table(run, "--metric", "time")
    slow, quick = (total(rows, "time", under=name) for name in ("slow", "quick"))
    assert gain(run, "--without", "slow") == pytest.approx(slow - quick, abs=0.06)
    assert gain(run, "--without", "quick") < 0.06
    assert gain(run, "--without", "slow", "--without", "quick") == pytest.approx(slow, abs=0.06)


def test_a_line_stands_for_all_that_it_calls(record):
    run = record("join")
    [line] = [number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
              if "the slow line" in text]
    assert gain(run, "--without", f"naps.c:{line}") == pytest.approx(
        gain(run, "--without", "slow"), abs=0.02)
    assert "the nearest line" in nacre("predict", run, "--without", "naps.c:1", status=1).stderr
    assert "'naps.c'" in nacre("predict", run, "--without", "nap.c:1", status=1).stderr


@pytest.mark.parametrize("pattern", ["loop", "threads", "lines"])
def test_time_off_the_cpu_between_two_calls_of_a_function_is_not_its_own(pattern, compile_once,
                                                                         tmp_path):
    program = compile_once("cc", SOURCE.with_name("steps.c"), "-pthread")
    nacre("record", "-o", tmp_path / "run", program, pattern)
    away = [row for row in table(tmp_path / "run") if row.path[-1] == "[off CPU]"]
    assert total(away, "time") > 0.15 and total(away, "time", under="exchange") == 0


@pytest.mark.parametrize("caller, flags, arguments", [
    ("exit", [], []), ("exit", [], ["computes"]), ("prepare", ["-DCONSTRUCTOR"], ["computes"])])
def test_time_off_the_cpu_in_main_is_not_that_of_a_call_outside_it(caller, flags, arguments,
                                                                   compile_once, tmp_path):
    program = compile_once("cc", SOURCE.with_name("edges.c"), *flags)
    nacre("record", "-o", tmp_path / "run", program, *arguments)
    rows = table(tmp_path / "run")
    assert total(rows, "visits", under=caller) == 1
    assert total(rows, "time", under="[off CPU]") > 0.15
    assert total([row for row in rows if "[off CPU]" in row.path], "time", under=caller) < 0.1


def test_a_sample_in_the_recorders_last_work_is_not_the_last_calls(compile_once, tmp_path):
    """That work is brief, so it takes many processes and a high rate to hit it."""
    program = compile_once("cc", SOURCE.with_name("edges.c"), "-DCONSTRUCTOR")
    nacre("record", "-o", tmp_path / "run", "--rate", 20000,
          "sh", "-c", 'for i in $(seq 200); do "$0" & done; wait', program)
    events = [line.split("\t") for line in nacre("dump", tmp_path / "run").stdout.splitlines()]
    ends = {rank: float(time) for time, rank, _, event, _ in events if event == "end"}
    assert sum(event[3:] == ["leave", "prepare;usleep"] for event in events) == 200
    # The constructor has returned before main sleeps for 0.2 s.
    assert not [time for time, rank, _, *what in events
                if what == ["sample", "prepare"] and float(time) > ends[rank] - 0.19]


def test_a_guess_is_owned_up_to(record):
    assert "guessed" in nacre("predict", record("condition"), "--without", "slow").stdout
    assert "guessed" not in nacre("predict", record("join"), "--without", "slow").stdout


def test_a_profile_has_nothing_to_replay(record):
    result = nacre("predict", record("join", "--profile"), "--without", "slow", status=1)
    assert "no trace to replay" in result.stderr


def test_a_change_is_found_across_a_rebuild(record, tmp_path):
    """The new build has every line elsewhere, and inlines what the old one called."""
    text = SOURCE.read_text().replace("__attribute__((noinline)) static", "static inline")
    source = tmp_path / "naps.c"
    source.write_text("\n" * 40 + text.replace("3 * UNIT_US", "6 * UNIT_US"))
    program = compile_program("mpicc.openmpi", source, tmp_path / "new", "-fopenmp", "-pthread")
    nacre("record", "-o", tmp_path / "run", program, "openmp")
    answer = nacre("diff", record("openmp"), tmp_path / "run", "--json", "--min", 15).stdout
    [change] = [change for change in json.loads(answer)["changes"] if not change["waiting"]]
    assert change["path"][-2:] == ["slow", "usleep"]
    assert change["change"] == pytest.approx(0.24, abs=0.06)


def test_time_in_the_c_library_has_changed_for_the_line_that_calls_it(tmp_path):
    source = SOURCE.with_name("formats.c")
    program = compile_program("cc", source, tmp_path / "formats")
    for name, count in (("before", 4000000), ("after", 0)):
        nacre("record", "-o", tmp_path / name, program, count)
    answer = nacre("diff", tmp_path / "before", tmp_path / "after", "--json", "--min", 10).stdout
    [change] = [change for change in json.loads(answer)["changes"] if change["function"] != "main"]
    assert change["function"] == "format"
    assert "snprintf" in source.read_text().splitlines()[change["line"] - 1]


def test_a_function_gains_where_it_is_uneven_and_not_where_it_is_even(tmp_path):
    program = compile_program("cc", SOURCE.with_name("single.c"), tmp_path / "single", "-fopenmp")
    nacre("record", "-o", tmp_path / "run", program)
    if was_crowded(tmp_path / "run"):
        pytest.skip("needs two idle cores")
    findings = json.loads(nacre("report", tmp_path / "run", "--json").stdout)["findings"]
    [finding] = [finding for finding in findings if finding["function"] == "spin"]
    assert finding["gain_seconds"] > 0.7 * 0.06
