"""The blame for waiting falls on the function, and the line, that was built to cause it."""

import re

import pytest

import known
import support

LEAST_SHARE = 0.75
# For long scenes, which try the statistics and not the MPI.
ONE_MPI, OTHER_MPI = (pytest.mark.parametrize("mpi", mpis, indirect=True, scope="module")
                      for mpis in (support.MPIS[:1], support.MPIS[-1:]))


@pytest.fixture(scope="module", params=support.MPIS)
def mpi(request):
    return request.param


@pytest.fixture(scope="module")
def play(mpi, tmp_path_factory):
    """Records a scene of programs/causes.c, whose steps take about 2 ms."""
    program = known.build(mpi, "causes.c", tmp_path_factory.mktemp(mpi))
    return lambda scene, steps: known.Recording(
        tmp_path_factory.mktemp(scene) / "run", mpi, 2, program, scene, steps)


@pytest.fixture(scope="module")
def short_steps(play):
    return play("short_steps", 1500)


def expect_culprit(recording, function, caused=None):
    """`caused` is the seconds of waiting that were built in, where those are not nearly all."""
    known.require_quiet(recording.share_of_core)
    waited = recording.facts["waited", 0]
    assert recording.total(known.WAITS, rank=0) == pytest.approx(waited, rel=0.1)
    caused = caused or recording.total(known.BLAME)
    assert recording.total(known.BLAME, function, rank=1) >= LEAST_SHARE * caused > 0
    assert recording.findings[0]["function"] == function
    assert recording.findings[0]["ranks"] == [1]


def test_the_hot_spot_is_innocent_when_steps_are_shorter_than_a_sampling_period(short_steps):
    expect_culprit(short_steps, "adapt")
    assert short_steps.total("time", "hot_spot", 1) > 1.5 * short_steps.total("time", "adapt", 1)


def test_the_blame_falls_on_the_guilty_line(short_steps):
    known.require_quiet(short_steps.share_of_core)
    line = int(short_steps.facts["guilty_line", 1])
    rows = support.table(short_steps.directory, "--lines")
    guilty = [row for row in rows
              if row.path and re.fullmatch(rf"adapt \((.*/)?causes\.c:{line}\)", row.path[-1])]
    assert support.total(guilty, known.BLAME) >= LEAST_SHARE * support.total(rows, known.BLAME) > 0

    finding = short_steps.findings[0]
    assert finding["file"].endswith("causes.c") and finding["line"] == line
    assert finding["seconds"] == pytest.approx(short_steps.facts["waited", 0], rel=0.25)


@ONE_MPI
def test_seven_percent_in_one_of_32_functions(play):
    # At 250 samples a second, this many steps measure the excess to about 6% of itself. It is so
    # small that even a quiet host causes a tenth of the waiting.
    steps = 6500
    expect_culprit(play("one_of_many", steps), "phase_25", caused=0.07 * 0.002 * steps)


@OTHER_MPI
def test_page_faults(play):
    expect_culprit(play("page_faults", 1200), "fill_scratch")


@ONE_MPI
def test_a_cause_that_strikes_every_tenth_step(play):
    expect_culprit(play("every_tenth_step", 2000), "rebuild")


@OTHER_MPI
def test_a_balanced_program_gets_no_culprit(play):
    recording = play("balanced", 1500)
    known.require_quiet(recording.share_of_core)
    assert recording.total("samples") > 200
    assert recording.findings == []


def test_waiting_at_the_end_of_a_chain_is_charged_to_its_start(mpi, tmp_path):
    recording = known.Recording(tmp_path / "run", mpi, 3, known.build(mpi, "chain.c", tmp_path))
    direct, indirect = recording.facts["waited", 1], recording.facts["waited", 2]
    assert recording.total("delay_latesender", "read_input", 0) >= LEAST_SHARE * direct
    assert recording.total("delay_latesender_longterm", "read_input", 0) >= LEAST_SHARE * indirect
    assert recording.blame_share("read_input", rank=0) >= LEAST_SHARE
    assert recording.findings[0]["ranks"] == [0]
