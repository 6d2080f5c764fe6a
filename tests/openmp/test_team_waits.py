"""The waits of threads agree with the program's stopwatch, and are blamed on their causes."""

import pytest

import support
import teams

BLAME = "delay_(ompbarrier.*|unexplained)"
# A team that had less of its cores than this was delayed by something other than the program.
QUIET_SHARE_OF_CORES = 0.97


@pytest.fixture(scope="module", params=teams.COMPILERS)
def waits(request, tmp_path_factory):
    return teams.build(request.param, "waits.c", tmp_path_factory.mktemp("waits"))


def record(program, case, folder, policy="passive"):
    recording = teams.Recording(folder / "run", program, case, env={"OMP_WAIT_POLICY": policy})
    recording.expect_sums()
    return recording


def record_on_quiet_cores(program, case, folder):
    recording = record(program, case, folder, "active")
    if recording.facts["share_of_cores"] < QUIET_SHARE_OF_CORES:
        pytest.skip(f"needs two idle cores, but had {recording.facts['share_of_cores']:.1%}")
    return recording


def is_a_nap(seconds, recording, least_share=0.9):
    """A thread may be held up next to its nap, so only the length of all rounds is a sure bound."""
    return least_share * recording.facts["waited"] <= seconds <= recording.facts["elapsed"]


@pytest.mark.parametrize("case, metric", [
    ("implicit", "omp_ibarrier_wait"), ("explicit", "omp_ebarrier_wait"),
    ("critical", "omp_lock_contention_critical"), ("lock", "omp_lock_contention_api")])
def test_a_wait_is_as_long_as_the_stopwatch_says(waits, case, metric, tmp_path):
    recording = record(waits, case, tmp_path)
    assert recording.total(metric, case) == pytest.approx(recording.facts["waited"], rel=0.1)


@pytest.mark.parametrize("case", ["critical", "lock"])
def test_the_holder_of_a_lock_is_blamed(waits, case, tmp_path):
    recording = record(waits, case, tmp_path)
    waited = recording.total("omp_lock_contention_.*")
    assert recording.total("delay_lock") == pytest.approx(waited, rel=1e-3)
    assert recording.by_thread("delay_lock", "hold")[0] >= 0.75 * waited
    assert ("nap", [0]) in [(finding["function"], finding["threads"])
                            for finding in recording.overview["findings"]]


def test_tasks_in_a_barrier_are_not_waiting(waits, tmp_path):
    recording = record(waits, "tasks", tmp_path)
    assert recording.total("time", "nap") == pytest.approx(recording.facts["waited"], rel=0.1)
    assert recording.total("visits", "usleep") == 16
    busy = recording.total("time", "nap") + recording.total(teams.BARRIER_WAITS)
    assert busy <= recording.total("time")


@pytest.mark.parametrize("case", ["taskwait", "producer", "copyprivate"])
def test_a_lull_is_blamed_on_what_ran_meanwhile(waits, case, tmp_path):
    recording = record(waits, case, tmp_path)
    waited, blame = recording.facts["waited"], "delay_omp(team|barrier)"
    assert recording.total("omp_(team|.barrier)_wait") >= 0.3 * waited
    assert is_a_nap(recording.total(blame, "nap"), recording, 0.3)
    if case == "producer":
        preparing = recording.total(blame, "prepare")
        assert 0.1 * waited <= preparing <= recording.total(blame, "nap") - 0.1 * waited
    assert "nap" in [finding["function"] for finding in recording.overview["findings"]]


def test_a_wait_to_merge_a_reduction_is_blamed_on_the_merging(tmp_path):
    recording = record(teams.build("gcc", "waits.c", tmp_path), "reduction", tmp_path)
    waiting = recording.total("omp_team_wait", "!$omp atomic wait")
    assert waiting > 0.1 * recording.facts["waited"]
    assert recording.total("delay_ompteam", "nap") > 0.5 * waiting


def test_spinning_for_an_earlier_iteration_is_waiting(waits, tmp_path):
    recording = record(waits, "doacross", tmp_path)
    if recording.total("samples") < 5:
        pytest.skip("the spinning thread was given too little CPU")
    spinning = recording.total("time", "!$omp ordered depend")
    assert recording.overview["time"]["waiting"] >= 0.99 * spinning > 0
    # On crowded cores the other thread's wait for one is a cause too.
    least_share = 0.1 if support.was_crowded(recording.directory) else 0.5
    assert recording.total("delay_ompteam", "nap") > least_share * spinning
    assert recording.total("delay_ompteam", "!$omp ordered depend") == 0


@pytest.mark.parametrize("policy", ["passive", "active"])
def test_serial_code_is_named_for_the_idleness_that_it_causes(waits, policy, tmp_path):
    recording = record(waits, "serial", tmp_path, policy)
    serial = recording.facts["waited"]
    assert is_a_nap(recording.total("delay_ompidle", "nap"), recording)
    assert recording.by_thread("time", "[idle]")[1] >= 0.9 * serial
    assert recording.overview["time"]["idle"] >= 0.9 * serial
    assert recording.overview["efficiency"]["parallel"] < 0.7
    assert ("serial", "nap") in [(finding["kind"], finding["function"])
                                 for finding in recording.overview["findings"]]
    assert "keeps the other threads idle" in recording.summary()


def test_a_profile_shows_idleness_too(waits, tmp_path):
    recording = teams.Recording(tmp_path / "run", "--profile", waits, "serial")
    serial = recording.facts["waited"]
    assert recording.by_thread("time", "[idle]")[1] >= 0.9 * serial
    assert is_a_nap(recording.total("delay_ompidle", "nap"), recording, 0.8)
    assert {row.path for row in recording.rows if "[idle]" in row.path} == {("[idle]",)}


@pytest.mark.parametrize("case", ["explicit", "taskwait"])
def test_a_profile_blames_idleness_inside_a_region(waits, case, tmp_path):
    recording = teams.Recording(tmp_path / "run", "--profile", waits, case,
                                env={"OMP_WAIT_POLICY": "passive"})
    waited = recording.facts["waited"]
    assert recording.total("delay_ompteam", "nap") >= 0.25 * waited
    assert recording.overview["time"]["idle"] >= 0.25 * waited


def test_two_windows_add_up_to_the_run(waits, tmp_path):
    recording = record(waits, "implicit", tmp_path)
    middle = recording.overview["seconds"] / 2
    halves = (support.table(recording.directory, "--to", middle)
              + support.table(recording.directory, "--from", middle))
    for metric in ("time", "visits", "omp_ibarrier_wait"):
        assert support.total(halves, metric) == pytest.approx(recording.total(metric), rel=1e-3)


def test_the_cause_is_blamed_and_not_the_hottest_function(waits, tmp_path):
    recording = record_on_quiet_cores(waits, "uneven", tmp_path)
    assert recording.total("time", "hot") > 4 * recording.total("time", "culprit")
    assert recording.by_thread(BLAME, "culprit")[1] >= 0.75 * recording.total(BLAME)
    finding = recording.overview["findings"][0]
    assert (finding["function"], finding["threads"]) == ("culprit", [1])


def test_a_balanced_program_has_no_culprit(waits, tmp_path):
    recording = record_on_quiet_cores(waits, "balanced", tmp_path)
    assert [finding for finding in recording.overview["findings"]
            if finding["kind"] in ("code", "everything")] == []
    assert recording.overview["efficiency"]["parallel"] > 0.9


@pytest.mark.parametrize("mpi", support.MPIS)
def test_a_late_thread_is_blamed_for_the_waiting_of_other_ranks(mpi, tmp_path):
    program = teams.build(f"mpicc.{mpi}", "waits.c", tmp_path, "-DWITH_MPI")
    recording = teams.Recording(tmp_path / "run", *support.mpirun(mpi, 2), program, "hybrid",
                                env={"OMP_WAIT_POLICY": "passive"})
    waited = recording.facts["waited"]
    assert recording.total("omp_ibarrier_wait", rank=0) == pytest.approx(waited, rel=0.1)
    late, = recording.by_thread("visits", "nap")  # MPI's own threads take numbers too
    assert recording.by_thread("delay_barrier_longterm", "nap")[late] > 0.25 * waited
    assert recording.total("delay_(?!ompidle).*") == pytest.approx(
        recording.total("omp_ibarrier_wait|mpi_(barrier|finalize)_wait"), rel=1e-3)
    assert f"on thread {late} of rank 0" in recording.summary()


def test_regions_that_hold_too_little_work_are_called_so(waits, tmp_path):
    summary = record(waits, "empty_regions", tmp_path).summary()
    if support.was_crowded(tmp_path / "run"):
        pytest.skip("needs two idle cores")
    assert "OpenMP itself takes" in summary
