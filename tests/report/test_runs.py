"""Which processes, functions and figures of a recorded run the report takes for what."""

import json
import re
import shlex

import pytest

from support import TESTS, compile_program, mpirun, nacre, table, total


@pytest.fixture(scope="module", name="program")
def late_rank(tmp_path_factory):
    return compile_program("mpicc.mpich", TESTS / "report" / "late_rank.c",
                           tmp_path_factory.mktemp("late") / "late_rank")


def record(folder, *command):
    nacre("record", "-o", folder / "run", *command)
    return json.loads(nacre("report", folder / "run", "--json").stdout), table(folder / "run")


def test_a_collective_on_an_inter_communicator_has_a_wait_and_a_cause(program, tmp_path):
    report, rows = record(tmp_path, *mpirun("mpich", 2), program, "inter", 1)
    assert total(rows, "mpi_wait_nxn", "MPI_Allreduce", rank=0) > 0.2
    assert total(rows, "delay_n2n", "MPI_pack_halo", rank=1) > 0.15
    assert report["time"]["computing"] > 0.15, "a function is no MPI call for its name alone"


def test_the_largest_of_several_jobs_has_the_ranks(program, tmp_path):
    jobs = [shlex.join(map(str, [*mpirun("mpich", ranks), program, "world", 1]))
            for ranks in (1, 2)]
    report, rows = record(tmp_path, "sh", "-c", ";".join(jobs))
    assert report["ranks"] == 2
    assert total(rows, "critical_path", "MPI_pack_halo", rank=1) > 0.15
    assert any("2 MPI jobs" in note for note in report["notes"])


def test_a_script_is_not_taken_for_its_program(tmp_path):
    report, rows = record(tmp_path, "sh", "-c", "sleep 0.3; true")
    assert 0.3 <= report["time"]["off_cpu"] <= report["seconds"]
    assert total(rows, "critical_path", rank=1) >= 0.3


def test_there_is_no_efficiency_without_all_calls(program, tmp_path):
    report, _ = record(tmp_path, "--size-limit", "100K",
                       *mpirun("mpich", 2), program, "world", 20000)
    assert any("size limit" in note for note in report["notes"])
    assert report["efficiency"] is None


def test_a_rank_that_another_thread_ends_inside_mpi_was_stuck(program, tmp_path):
    nacre("record", "-o", tmp_path / "run", program, "abandoned", 0, status=1)
    assert "Where it stood\n  rank 0: in MPI_Recv" in nacre("report", tmp_path / "run").stdout


@pytest.fixture(scope="module", name="team")
def napping_team(tmp_path_factory):
    return compile_program("cc", TESTS / "report" / "napping_team.c",
                           tmp_path_factory.mktemp("team") / "team", "-fopenmp")


@pytest.mark.parametrize("words", [
    ["TEAM", "/bin/true"], ["timeout", "60", "TEAM"],
    ["sh", "-c", "/bin/true; $0; /bin/true", "TEAM"]])
def test_short_commands_in_or_around_a_program_leave_its_figures_alone(team, tmp_path, words):
    report, rows = record(tmp_path, *(team if word == "TEAM" else word for word in words))
    assert report["efficiency"]["threads"] == 2
    assert total(rows, "critical_path", "nap") >= 0.29
    said = nacre("predict", tmp_path / "run", "--without", "nap").stdout
    assert float(re.search(r"saves ([\d.]+) s", said)[1]) > 0.2
    nacre("export", "--format", "otf2", "-o", tmp_path / "trace", tmp_path / "run")
    assert total(table(tmp_path / "trace"), "critical_path", "nap") >= 0.29


def test_a_wrapper_gives_the_run_no_name(tmp_path):
    assert record(tmp_path, "timeout", "60", "sleep", "0.4")[0]["program"] == "sleep"


def test_a_prediction_says_that_it_cannot_follow_a_child(team, tmp_path):
    nacre("record", "-o", tmp_path / "run", team, "sleep 0.02")
    said = nacre("predict", tmp_path / "run", "--without", "nanosleep").stdout
    assert "the real gain may be larger" in " ".join(said.split())


@pytest.mark.parametrize("flags, place", [([], r"from main .*\.c:\d+"), (["-g0"], "in libx.so")])
def test_a_stripped_function_of_a_library_counts_for_what_led_there(tmp_path, flags, place):
    source = TESTS / "report" / "stripped_library.c"
    library = compile_program("cc", source, tmp_path / "libx.so", "-DLIBRARY", "-shared", "-fPIC",
                              "-s")
    nacre("record", "-o", tmp_path / "run",
          compile_program("cc", source, tmp_path / "program", library, *flags))
    text = nacre("report", tmp_path / "run").stdout
    assert re.search(rf"share\n  enter_library .*{place}", text) and "+0x" not in text


def test_a_process_that_was_killed_is_named(tmp_path):
    report, _ = record(tmp_path, "sh", "-c", "yes | head -1")
    assert re.search(r"did not end normally.*: process \d \(yes\)", " ".join(report["notes"]))


def test_the_rest_of_a_pipeline_only_serves_the_program(tmp_path):
    loop = "BEGIN { for (i = 0; i < 3e6; i++) sum += i }"
    report, rows = record(tmp_path, "sh", "-c", 'awk "$0" | (cat; :) | cat', loop)
    assert "awk" in report["program"]
    busiest = max({row.rank for row in rows}, key=lambda rank: total(rows, "samples", rank=rank))
    assert {row.rank for row in rows if row.metric == "critical_path"} == {busiest}
    assert not re.search(r"I/O [4-9]\d%", nacre("report", tmp_path / "run").stdout)


def test_a_child_that_becomes_the_launcher_is_no_process(tmp_path):
    _, rows = record(tmp_path, "timeout", 60, *mpirun("mpich", 2), "sleep", 0.3)
    assert {row.rank for row in rows} == {0, 1, 2}
