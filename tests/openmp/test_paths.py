"""Regions and tasks have the call paths that the programmer would draw, on every thread."""

import collections
import re

import pytest

import support
import teams

PASSIVE = {"OMP_WAIT_POLICY": "passive"}
OF_COMPILER_OR_RUNTIME = re.compile(r"_omp_fn|\.omp|GOMP_|gomp|kmp|libomp")
LEAVES = {"main;region": 2, "main;jumps": 2, "main;nested;region": 4, "main;tasks;left;spawn": 1,
          "main;tasks;right": 1, "main;tasks;right;spawn": 1}


@pytest.fixture(scope="module", params=teams.COMPILERS)
def program(request, tmp_path_factory):
    return teams.build(request.param, "paths.c", tmp_path_factory.mktemp("paths"), "-pthread")


def record(folder, *command):
    return teams.Recording(folder / "run", *command, env=PASSIVE)


def callers(rows, metric, function):
    sums = collections.Counter()
    for row in rows:
        if row.metric == metric and function in row.path:
            sums[";".join(row.path[:row.path.index(function)])] += row.value
    return sums


def expect_leaves(recording):
    assert callers(recording.rows, "visits", "leaf") == LEAVES
    sampled = callers(recording.rows, "samples", "leaf")
    assert sampled and set(sampled) <= set(LEAVES)
    assert not [row for row in recording.rows if OF_COMPILER_OR_RUNTIME.search(";".join(row.path))]


@pytest.mark.parametrize("options", [[], ["--profile"]], ids=["trace", "profile"])
def test_work_lies_under_the_place_that_made_it(program, options, tmp_path):
    recording = record(tmp_path, *options, program, "paths")
    expect_leaves(recording)
    assert set(recording.by_thread("visits", "left")) == {0}  # thread 1 made that task
    assert callers(recording.rows, "visits", "!$omp fork").keys() == {
        "main;region", "main;jumps", "main;nested", "main;nested;region", "main;tasks"}

    source = (teams.PROGRAMS / "paths.c").read_text().split("\n")
    line, = (number for number, text in enumerate(source, 1) if "/* in the region */" in text)
    for row in support.table(recording.directory, "--lines"):
        if row.metric == "visits" and row.path[-1] == "usleep" and row.path[1][:7] == "region ":
            assert row.path[1].endswith(f"paths.c:{line})")


@pytest.mark.parametrize("compiler, flag", [("gcc", "-g0"), ("clang", "-g0"), ("g++", "-O0"),
                                            ("clang++", "-O0")])
def test_other_builds_have_the_same_paths(compiler, flag, tmp_path):
    program = teams.build(compiler, "paths.c", tmp_path, "-pthread", flag)
    expect_leaves(record(tmp_path, program, "paths"))


def test_libomp_serving_gcc_has_the_same_paths(tmp_path):
    program = teams.build("gcc", "paths.c", tmp_path, "-pthread")
    expect_leaves(record(tmp_path, *teams.on_libomp(program, tmp_path), "paths"))


def test_a_stripped_body_is_no_function_of_its_own(program, tmp_path):
    support.run("strip", "-K", "main", "-K", "region", "-K", "leaf", program, "-o", tmp_path / "p")
    recording = record(tmp_path, tmp_path / "p", "paths")
    assert callers(recording.rows, "visits", "leaf")["main;region"] == 2


@pytest.mark.parametrize("compiler, flag", [("g++", "-g"), ("g++", "-g0"), ("clang++", "-g")])
def test_methods_templates_and_lambdas(compiler, flag, tmp_path):
    recording = record(tmp_path, teams.build(compiler, "paths.cc", tmp_path, flag))
    naps = callers(recording.rows, "visits", "usleep")
    assert list(naps.values()) == [2, 2, 2]
    assert [path.count(";") for path in naps] == [1, 1, 1]
    assert {"main;grid::Mesh::refine", "main;relax<3>"} < set(naps)


@pytest.mark.parametrize("flag, main", [("-g", "solver"), ("-g0", "MAIN__")])
def test_fortran_procedures(flag, main, tmp_path):
    program = teams.build("gfortran", "paths.f90", tmp_path, "-O1", "-fno-inline", flag,
                          "-J", tmp_path)
    assert callers(record(tmp_path, program).rows, "visits", "usleep") == {
        f"main;{main}": 2, f"main;{main};smooth": 2, f"main;{main};smooth;spawn": 2}


def test_the_physical_view_has_the_stacks_as_they_were(program, tmp_path):
    recording = record(tmp_path, program, "paths")
    rows = support.table(recording.directory, "--view", "physical")
    naps = [row for row in rows if row.metric == "visits" and row.path[-1] == "usleep"]
    assert sum(row.value for row in naps) == sum(LEAVES.values())
    for row in naps:
        assert OF_COMPILER_OR_RUNTIME.search(";".join(row.path))
        assert (row.path[0] == "main") == (row.thread == 0)


def test_a_task_that_forks_leaves_its_origin_to_the_parent(program, tmp_path):
    recording = record(tmp_path, program, "forks")
    assert callers(recording.rows, "visits", "leaf") == {"main;forks": 1}


@pytest.mark.parametrize("options", [[], ["--profile"]], ids=["trace", "profile"])
def test_many_directives_that_make_each_other_stay_few_paths(program, options, tmp_path):
    recording = record(tmp_path, *options, program, "recursive")
    rows = [row for row in support.table(recording.directory, "--lines")
            if row.metric == "visits" and row.path[-1] == "!$omp taskwait"]
    assert sum(row.value for row in rows) == sum(7 ** depth for depth in range(6))
    assert len({row.path for row in rows}) < 600
    assert all(row.path[1].startswith("recursive ") for row in rows)


def test_fetching_chunks_is_overhead(program, tmp_path):
    recording = record(tmp_path, program, "chunks")
    overhead = callers(recording.rows, "samples", "[OpenMP overhead]")
    assert overhead["main;chunks"] > 0
    assert recording.overview["time"]["openmp"] >= recording.total("time", "[OpenMP overhead]") > 0
    assert set(callers(recording.rows, "visits", "!$omp for")) == {"main;chunks"}


def test_work_in_pthreads_is_not_serial_code(program, tmp_path):
    recording = record(tmp_path, program, "pthreads")
    joining = recording.total("time", "pthread_join")
    assert recording.total("delay_ompidle", "pthread_join") < 0.5 * joining
    assert not [finding for finding in recording.overview["findings"]
                if finding["kind"] == "serial" and finding["function"] == "pthreads"]
    assert not recording.overview.get("efficiency")
