"""Regions, stopping and starting, and the options of `nacre record`."""

import pathlib
import random
import re

import pytest

from support import (BUILD, DAMAGE_TRIALS, MPIS, NACRE, ROOT, TESTS, compile_program, mpirun, nacre,
                     run, table, total)

PROGRAMS = TESTS / "control" / "programs"
INCLUDE = f"-I{ROOT / 'include'}"
MODES = pytest.mark.parametrize("options", [[], ["--profile"]], ids=["trace", "profile"])
MANY, NAP = 30000, 0.05  # as in edges.c


@pytest.fixture(scope="module")
def regions(tmp_path_factory):
    program = tmp_path_factory.mktemp("program") / "regions"
    return compile_program("cc", PROGRAMS / "regions.c", program, INCLUDE, "-pthread")


@pytest.fixture(scope="module", params=MPIS)
def edges(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("program") / "edges"
    compile_program(f"mpicc.{request.param}", PROGRAMS / "edges.c", program, INCLUDE,
                    "-fno-optimize-sibling-calls")
    return [*mpirun(request.param, 2), program]


def record(*words, **options):
    return nacre("record", "-o", "run", *words, **options), table("run")


def visits(rows):
    return {row.path: row.value for row in rows if row.metric == "visits"}


def largest_log():
    return max(log.stat().st_size for log in pathlib.Path("run/logs").iterdir())


def check_nested(rows):
    outer = ("main", "nested", "outer")
    assert {path: count for path, count in visits(rows).items() if "inner" in path or path == outer
            } == {outer: 1, (*outer, "inner"): 3, (*outer, "inner", "usleep"): 3}
    assert {row.path[:5] for row in rows if "work" in row.path} == {(*outer, "inner", "work")}


@MODES
def test_regions_nest_under_the_function_that_holds_them(regions, options):
    result, rows = record(*options, regions, "nested")
    assert result.stdout == run(regions, "nested").stdout == "1\n"
    check_nested(rows)


@pytest.mark.parametrize("compiler, flags", [
    ("cc", ["-O0", "-no-pie", "-fno-pie", "-std=c99", "-pedantic"]),
    ("c++", ["-O3", "-Wall", "-Werror"])])
def test_the_header_needs_no_library(compiler, flags):
    compile_program(compiler, PROGRAMS / "regions.c", "program", INCLUDE, "-pthread", *flags)
    assert run("./program", "nested").stdout == "1\n"
    check_nested(record("./program", "nested")[1])


def test_the_installed_fortran_module_and_header_work():
    run("cmake", "--install", BUILD, "--prefix", "tools")
    compile_program("gfortran", "tools/include/nacre/nacre.f90", "program",
                    PROGRAMS / "regions.f90")
    run("./program")
    assert [(path[-2:], count) for path, count in visits(record("./program")[1]).items()] == [
        (("phases", "step"), 3)]
    compile_program("cc", ROOT / "examples/regions/phases.c", "example", "-Itools/include", "-lm")


@MODES
def test_a_regions_time_is_exact(regions, options):
    result, rows = record(*options, regions, "short_regions")
    least, most = map(float, result.stdout.split())
    assert 0.995 * least <= total(rows, "time", under="timed") <= 1.005 * most
    assert total(rows, "visits", under="timed") == 200


def test_names_stay_text(regions):
    result, rows = record(regions, "odd_names")
    assert {path[-1]: count for path, count in visits(rows).items()} == {
        "MPI_Barrier": 1, "[stopped]": 1, "a;b\t%s\n<i>": 1, "[unnamed]": 2}
    assert "MPI call" not in result.stderr and "was stopped" not in result.stderr


def test_regions_are_per_thread(regions):
    _, rows = record(regions, "threads")
    assert {row.thread for row in rows if "of main" in row.path} == {0}
    assert {row.path[:2] for row in rows if "work" in row.path} == {
        ("work_in_thread", "never ended")}


def test_the_members_of_a_team_share_its_regions():
    compile_program("gcc", PROGRAMS / "teams.c", "program", INCLUDE, "-fopenmp")
    _, rows = record("./program")
    naps = [row for row in rows if row.metric == "visits" and row.path[-2:] == ("inside", "usleep")]
    assert len(naps) == 2 and naps[0].path == naps[1].path
    assert naps[0].path[:2] == ("main", "around")
    assert total(rows, "omp_ibarrier_wait", under="around") > 0.02


@MODES
def test_nothing_is_measured_while_stopped(regions, options):
    result, rows = record(*options, regions, "stopped")
    assert not [row for row in rows if "hidden_work" in row.path]
    assert total(rows, "visits", under="usleep") == 1
    assert total(rows, "time", under="[stopped]") >= 3 * 0.06
    assert total(rows, "samples", under="begun while stopped") >= 3
    assert "was stopped for" in result.stderr


def test_a_delayed_start_leaves_out_the_beginning(regions):
    _, rows = record("--delay", 1.4, regions, "late")
    assert total(rows, "samples", under="hidden_work") == 0
    assert total(rows, "samples", under="work") >= 3
    assert total(rows, "time", under="[stopped]") > 0.06


def test_messages_across_an_edge_do_not_shift_the_matching(edges):
    _, rows = record(*edges, "uneven")
    assert total(rows, "unmatched_messages") == 0
    # A receive has its size from the send that it is matched with.
    assert total(rows, "bytes_rcvd", under="late_message") == 2 * 100
    assert total(rows, "bytes_rcvd", under="across_edge") == 2 * 40
    assert total(rows, "mpi_latesender", under="late_message", rank=1) > NAP / 2
    assert total(rows, "mpi_barrier_wait", under="late_barrier", rank=1) > NAP / 2
    assert total(rows, "mpi_latesender", under="pass_messages") == 0
    assert largest_log() < MANY * 2


@pytest.mark.parametrize("options, note", [(["--profile"], "without a trace"),
                                           (["--size-limit", "150K"], "size limit")])
def test_a_profile_has_the_time_and_visits_of_calls(edges, options, note):
    result, rows = record(*options, *edges, "many")
    assert total(rows, "visits", under="MPI_Isend") == MANY
    assert total(rows, "visits", under="MPI_Recv") == MANY / 3
    assert total(rows, "time", under="late_barrier", rank=1) > NAP / 2
    assert total(rows, "mpi_barrier_wait") == 0
    assert largest_log() <= 150_000
    said = " ".join(result.stderr.split())
    assert note in said and "waits are not analysed" in said and "none dropped" in said


def test_a_profile_survives_a_kill(regions):
    _, rows = record("--profile", regions, "killed", status=-9)
    assert total(rows, "visits", under="nap") == 2000
    assert "no trace was being kept" in nacre("report", "run").stdout


def test_a_high_rate_charges_its_lost_ticks_to_the_kernel(regions):
    result, rows = record("--rate", 5000, regions, "in_kernel")
    if "refused" in result.stderr:
        pytest.skip("perf events are refused here")
    assert total(rows, "samples", under="work") >= 0.5 * 5000 * 0.06
    assert total(rows, "samples", under="[kernel]") >= 0.5 * 5000 * 0.1
    assert {row.path[0] for row in rows if "[kernel]" in row.path and row.value > 100} <= {"main"}
    assert total(rows, "time", under="work") < 0.06 + total(rows, "time", under="[kernel]") / 2


@MODES
def test_a_high_rate_finds_system_calls_that_are_briefer_than_its_period(regions, options):
    result, rows = record(*options, "--rate", 2000, regions, "briefly_in_kernel")
    filling = total(rows, "samples", under="fill_few_pages")
    assert filling / total(rows, "samples") == pytest.approx(float(result.stdout), abs=0.25)


@MODES
def test_a_system_call_gets_a_sample_for_each_tick_that_it_lasts(regions, options):
    result, rows = record(*options, regions, "long_in_kernel")
    in_calls = total(rows, "samples", under="fill_pages")
    share = in_calls / (in_calls + total(rows, "samples", under="work"))
    assert share == pytest.approx(float(result.stdout), abs=0.25)
    assert not any("[kernel]" in row.path for row in rows)


def test_the_samplers_own_time_in_the_kernel_is_not_the_programs(regions):
    _, rows = record("--rate", 9973, regions, "long_work")
    rows = [row for row in rows if "long_work" in row.path]
    assert total(rows, "samples", under="[kernel]") < 0.1 * total(rows, "samples")


def test_a_handler_that_blocks_samples_leaves_none_on_what_it_interrupted(regions):
    _, rows = record(regions, "in_handler")
    assert total(rows, "samples", under="raise") <= 4
    assert total(rows, "samples", under="work") > 0


def test_a_low_rate_gives_few_samples(regions):
    _, rows = record("--rate", 20, regions, "nested")
    assert 2 <= total(rows, "samples") <= 8
    assert total(rows, "time", under="work") > 0.1


def test_without_perf_it_says_so_and_samples_at_the_tick(regions):
    compile_program("cc", TESTS / "record/programs/without_perf.c", "without_perf")
    said = run("./without_perf", NACRE, "record", "-o", "run", "--rate", 5000,
               regions, "work").stderr
    assert "needs perf events" in said
    assert "refused perf events" in nacre("report", "run").stdout
    assert 3 <= total(table("run"), "samples", under="work") <= 100


@pytest.mark.parametrize("options", [["--rate", 2000], ["--profile"]])
def test_damaged_marks_never_crash_the_report(regions, options):
    record(*options, "sh", "-c", f"{regions} odd_names; exec {regions} stopped")
    chance = random.Random(1)
    logs = {log: log.read_bytes() for log in sorted(pathlib.Path("run/logs").iterdir())}
    for _ in range(DAMAGE_TRIALS):
        for log, whole in logs.items():
            damaged = bytearray(whole)
            # Marks of control start with these bytes.
            marks = [match.end() for match in re.finditer(rb"\x09[\x80-\xff]\x04", whole)]
            for start in chance.sample(marks, min(2, len(marks))):
                place = start + chance.randrange(-2, 8)
                damaged[place] = chance.choice([0, 1, 2, 3, 127, 131, 255])
            log.write_bytes(damaged)
        result = nacre("report", "run", status=None)
        assert result.returncode == 0 or result.stderr.startswith("nacre: "), result.stderr


@pytest.mark.parametrize("option, value", [("--rate", "0"), ("--rate", "nan"), ("--rate", "1e6"),
                                           ("--delay", "-1"), ("--delay", "soon")])
def test_a_bad_value_is_named(option, value):
    assert f"'{value}'" in nacre("record", option, value, "true", status=2).stderr
