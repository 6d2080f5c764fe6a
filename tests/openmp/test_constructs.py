"""Each construct leaves the program's result alone, and is counted once, by either runtime."""

import os
import pathlib
import random
import re

import pytest

import support
import teams

FORK, IMPLICIT, EXPLICIT = "!$omp fork", "!$omp implicit barrier", "!$omp barrier"
# Sleeping threads leave the cores to whatever else is running.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


@pytest.fixture(scope="module", params=["gcc", "clang", "g++", "gcc on libomp"])
def constructs(request, tmp_path_factory):
    """The command, less the name of the case."""
    folder = tmp_path_factory.mktemp("constructs")
    compiler = request.param.split()[0]
    flags = ["-O0"] if compiler == "g++" else []
    program = teams.build(compiler, "constructs.c", folder, "-pthread", *flags)
    if request.param != "gcc on libomp":
        return [program]
    return teams.on_libomp(program, folder)


def record_unchanged(folder, *command, env=PASSIVE):
    recording = teams.Recording(folder / "run", *command, env=env)
    assert recording.result.stdout == support.run(*command, env=env).stdout
    for row in recording.rows:
        assert not {"TASKS", "THREADS"} & set(row.path)
    return recording


def visits(recording, call):
    return sum(row.value for row in recording.rows
               if row.metric == "visits" and row.path[-1] == call)


def test_teams_of_changing_size(constructs, tmp_path):
    recording = record_unchanged(tmp_path, *constructs, "regions")
    members = 1 + 2 + 3 + 4
    assert visits(recording, FORK) == members + 2
    assert visits(recording, IMPLICIT) + visits(recording, EXPLICIT) == 2 * members + 2
    if constructs[0] != "env":
        assert visits(recording, EXPLICIT) == members
    assert len({row.path for row in recording.rows if row.path[-1] == FORK}) == 1
    recording.expect_sums()


def test_loops_and_sections(constructs, tmp_path):
    recording = record_unchanged(tmp_path, *constructs, "loops")
    assert visits(recording, FORK) == 5 * 2
    assert visits(recording, IMPLICIT) == 6 * 2
    assert visits(recording, "!$omp ordered") == 10
    if constructs[0] != "env":
        assert visits(recording, "!$omp for") == 4 * 2
        assert visits(recording, "!$omp sections") == 2
    recording.expect_sums()


def test_locks_and_a_test_that_fails(constructs, tmp_path):
    recording = record_unchanged(tmp_path, *constructs, "locks")
    assert visits(recording, "!$omp critical") == 20
    assert visits(recording, "omp_set_nest_lock") == 20
    assert visits(recording, "omp_set_lock") == 1
    assert visits(recording, IMPLICIT) + visits(recording, EXPLICIT) == 3 * 2


def test_tasks(constructs, tmp_path):
    recording = record_unchanged(tmp_path, *constructs, "tasks")
    assert visits(recording, "!$omp taskwait") == 1
    assert visits(recording, IMPLICIT) == 2
    events = support.nacre("dump", recording.directory).stdout
    assert events.count("task_create") > 40 and events.count("task_complete") > 50
    recording.expect_sums()


def test_recursive_tasks_do_not_multiply_paths(constructs, tmp_path):
    recording = record_unchanged(tmp_path, *constructs, "recursive")
    assert visits(recording, "!$omp taskwait") == 1596  # fibonacci(17) - 1
    assert len({row.path for row in recording.rows if row.path[-1] == "!$omp taskwait"}) < 10
    assert support.nacre("report", recording.directory, "--tsv", "--lines").stdout.count("\n") < 500


def test_a_cancelled_region(constructs, tmp_path):
    recording = record_unchanged(tmp_path, *constructs, "cancelled",
                                 env={**PASSIVE, "OMP_CANCELLATION": "true"})
    assert recording.result.stdout == "1\n"
    assert visits(recording, FORK) == 2
    recording.expect_sums()


def test_what_follows_a_league_is_not_idleness(constructs, tmp_path):
    assert visits(record_unchanged(tmp_path, *constructs, "league"), "usleep") == 1


def test_nested_teams_hang_under_both_forks(constructs, tmp_path):
    recording = record_unchanged(tmp_path, *constructs, "nested")
    naps = [row for row in recording.rows if row.metric == "visits" and row.path[-1] == "usleep"]
    assert sum(row.value for row in naps) == 2 * 3 * 2
    for row in naps:
        names = [name.split("(")[0] for name in row.path]
        assert names[:2] == ["main", "nested"] and "inner" in names
    recording.expect_sums()


def test_teams_inside_pthreads(constructs, tmp_path):
    recording = record_unchanged(tmp_path, *constructs, "pthreads")
    forks = [row for row in recording.rows if row.metric == "visits" and row.path[-1] == FORK]
    assert sum(row.value for row in forks) == 2 * 12
    assert {row.path[0].split("(")[0] for row in forks} == {"run_regions"}
    recording.expect_sums()


def test_a_killed_run_shows_who_was_at_the_barrier(constructs, tmp_path):
    recording = teams.Recording(tmp_path / "run", *constructs, "killed", status=None, env=PASSIVE)
    assert recording.result.returncode == -9
    assert visits(recording, FORK) >= 12 + 2
    recording.expect_sums()


@pytest.mark.parametrize("case", ["nested", "tasks", "locks"])
def test_altered_marks_do_no_harm(case, tmp_path):
    program = teams.build("gcc", "constructs.c", tmp_path, "-pthread")
    run = teams.Recording(tmp_path / "run", program, case, env=PASSIVE).directory
    [log] = run.glob("logs/*")
    whole = log.read_bytes()
    marks = [match.start() for match in re.finditer(b"\x09[\x80-\xcf]\x01", whole)]
    chance = random.Random(1)
    for _ in range(support.DAMAGE_TRIALS):
        altered = bytearray(whole)
        for mark in chance.sample(marks, chance.choice([1, 2, 6])):
            if chance.random() < 0.5:  # another kind, with as many numbers
                altered[mark + 1] = 0x80 | chance.randrange(11) << 3 | whole[mark + 1] & 7
            elif whole[mark + 1] & 7:
                altered[mark + 4] = chance.randrange(8)
        log.write_bytes(altered)
        assert support.nacre("report", run).stderr == ""


def test_fortran(tmp_path):
    recording = record_unchanged(tmp_path, teams.build("gfortran", "barrier.f90", tmp_path))
    for call in (FORK, EXPLICIT, IMPLICIT, "omp_set_lock"):
        assert visits(recording, call) == 6


def test_the_entry_points_of_an_old_compiler(tmp_path):
    recording = record_unchanged(tmp_path, teams.build("gcc", "old_compiler.c", tmp_path))
    for call in (FORK, EXPLICIT, IMPLICIT, "omp_set_nest_lock"):
        assert visits(recording, call) == 6


def renamed(file, copy):
    copy.write_bytes(file.read_bytes().replace(b"libgomp.so.1\0", b"libgomp-2.so\0"))
    return copy


def test_plugins_each_reach_their_own_runtime(tmp_path):
    """Python's wheels bring renamed copies of libgomp in this way."""
    host = support.compile_program("gcc", teams.PROGRAMS / "host.c", tmp_path / "host", "-ldl")
    llvm = teams.build("clang", "plugin.c", tmp_path, "-shared", "-fPIC").rename(tmp_path / "llvm")
    plugin = teams.build("gcc", "plugin.c", tmp_path, "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN")
    libgomp = support.run("gcc", "-print-file-name=libgomp.so.1").stdout.strip()
    renamed(pathlib.Path(libgomp), tmp_path / "libgomp-2.so")
    recording = record_unchanged(tmp_path, host, renamed(plugin, tmp_path / "copy"), llvm, plugin)
    assert recording.result.stdout == "has none\n4\n4\n4\n"
    for call in (FORK, EXPLICIT, "!$omp critical"):
        assert visits(recording, call) == 6


def host_that_opens(way, folder, *flags):
    return support.compile_program("gcc", teams.PROGRAMS / "host.c", folder / "host", "-ldl",
                                   f"-DOPEN(file,mode)={way}", *flags)


DEEPLY = "dlopen(file, RTLD_LAZY | RTLD_DEEPBIND)"


@pytest.mark.parametrize("compiler", teams.COMPILERS)
def test_a_plugin_that_is_bound_deeply_is_recorded(compiler, tmp_path):
    plugin = teams.build(compiler, "plugin.c", tmp_path, "-shared", "-fPIC", "-Wl,-z,now")
    recording = record_unchanged(tmp_path, host_that_opens(DEEPLY, tmp_path), plugin)
    assert visits(recording, EXPLICIT) == 2 and set(recording.by_thread("time")) == {0, 1}
    assert "was opened with" not in str(recording.overview["notes"])


def test_one_with_a_runtime_unlike_the_programs_keeps_it_and_is_named(tmp_path):
    host = host_that_opens(DEEPLY, tmp_path, "-Wl,--no-as-needed", "-lgomp")
    plugin = teams.build("gcc", "plugin.c", tmp_path, "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN")
    libgomp = support.run("gcc", "-print-file-name=libgomp.so.1").stdout.strip()
    renamed(pathlib.Path(libgomp), tmp_path / "libgomp-2.so")
    recording = record_unchanged(tmp_path, host, renamed(plugin, tmp_path / "copy"))
    assert recording.result.stdout.endswith("\n4\n")
    assert f"{tmp_path}/copy was opened with RTLD_DEEPBIND" in str(recording.overview["notes"])


def test_a_plugin_in_another_namespace_is_named(tmp_path):
    host = host_that_opens("dlmopen(LM_ID_NEWLM, file, RTLD_NOW)", tmp_path)
    plugin = teams.build("gcc", "plugin.c", tmp_path, "-shared", "-fPIC")
    recording = record_unchanged(tmp_path, host, plugin)
    assert f"{plugin} was opened with dlmopen" in str(recording.overview["notes"])


def test_tasks_from_too_many_places_run_and_the_warning_says_why(tmp_path):
    program = teams.build("gcc", "constructs.c", tmp_path, "-O0")
    said = record_unchanged(tmp_path, program, "scattered").result.stderr
    assert said.count("there are too many such places; the program runs on") == 1


@pytest.mark.parametrize("way", ["named", "linked"])
def test_another_tool_keeps_working(way, tmp_path):
    tool = support.compile_program("gcc", teams.PROGRAMS / "other_tool.c", tmp_path / "tool.so",
                                   "-shared", "-fPIC")
    program = teams.build("clang", "constructs.c", tmp_path,
                          *(["-Wl,--no-as-needed", tool] if way == "linked" else []))
    named = {"OMP_TOOL_LIBRARIES": str(tool)} if way == "named" else {}
    recording = record_unchanged(tmp_path, program, "regions", env={**PASSIVE, **named})
    assert "the other tool runs" in recording.result.stdout
    assert "another OMPT tool" in recording.result.stderr


@pytest.mark.skipif("NACRE_LAMMPS_OMP" not in os.environ, reason="NACRE_LAMMPS_OMP must name a "
                    "LAMMPS with the OPENMP package, which Debian's lacks")
def test_lammps_computes_the_same_with_whole_stacks(tmp_path):
    script = support.TESTS / "accuracy" / "programs" / "liquid.lammps"
    command = [os.environ["NACRE_LAMMPS_OMP"], "-in", script, "-log", "none", "-sf", "omp",
               "-pk", "omp", "2"]
    options = dict(cwd=tmp_path, env=PASSIVE)
    recording = teams.Recording(tmp_path / "run", *command, **options)
    ours, plain = (re.search(r"^ *Step .*?(?=^Loop time)", result.stdout, re.M | re.S)[0]
                   for result in (recording.result, support.run(*command, **options)))
    assert ours == plain
    assert recording.total("samples", "[partial]") <= 0.001 * recording.total("samples")
    forks = recording.by_thread("visits", FORK)
    assert len(forks) == 2 and min(forks.values()) > 40
