"""Reads, writes and other blocking calls: their bytes, their files, and the program's behaviour."""

import statistics

import pytest

from recorded import PROGRAMS, Recorded
from support import MPIS, mpirun, nacre, total

FORTIFIED = ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")


@pytest.fixture
def record(built, tmp_path):
    return lambda case, *flags: Recorded(tmp_path, built("io.c", "-pthread", *flags), case)


def log_bytes(recorded):
    return sum(log.stat().st_size for log in (recorded.run / "logs").iterdir())


@pytest.mark.parametrize("flags", [(), FORTIFIED])
def test_every_form_counts_once_with_its_bytes_and_file(record, flags):
    recorded = record("forms", *flags)
    assert recorded.files == {"forms": (300, 400), "[socket]": (70, 70)}
    assert {row.path[-1] for row in recorded.rows if row.metric == "visits"} == set(
        "write pwrite writev pwritev fsync fdatasync read pread readv send recv".split())
    assert total(recorded.rows, "visits") == 12
    assert total(recorded.rows, "io_bytes_read", "pread") == 100
    assert total(recorded.rows, "io_bytes_written") == 470
    assert ["sync", f"file={recorded.folder}/forms"] in [event[3:] for event in recorded.events]


@pytest.mark.parametrize("flags", [(), FORTIFIED])
def test_polls_and_waits_for_children_are_calls(record, flags):
    rows = record("blocks", *flags).rows
    for call in ["poll", "ppoll", "select", "epoll_wait", "system", "waitpid"]:
        assert total(rows, "visits", call) == 1
        assert total(rows, "time", call) > 0.029


def test_a_descriptor_has_the_name_of_its_present_file(record):
    recorded = record("descriptors")
    assert {name: written for name, (_, written) in recorded.files.items() if written} == {
        "closed": 1, "reused": 2, "tab\tand \033[31m": 4, "after stream": 8,
        "after raw close": 16, "inherited": 32}
    assert all(len(event) == 5 for event in recorded.events)
    assert "\033" not in recorded.summary


def test_stdio_is_recorded_where_it_moves_a_buffer(record):
    recorded = record("streams")
    assert recorded.files == {"lines": (8_000_000, 8_000_000), "wide": (0, 15), "[pipe]": (6, 6)}
    assert total(recorded.rows, "io_bytes_written", "streams") == 8_000_000
    assert log_bytes(recorded) < 200_000


@pytest.mark.parametrize("compiler, source", [("c++", "streams.cc"), ("gfortran", "units.f90")])
def test_other_languages_streams(built, tmp_path, compiler, source):
    assert Recorded(tmp_path, built(source, compiler=compiler)).files["data"] == (100_000, 100_000)


def test_a_flood_of_tiny_writes_is_folded_and_still_counted(record):
    recorded = record("flood")
    assert recorded.files == {"even": (0, 100_000), "odd": (0, 200_000)}
    assert total(recorded.rows, "visits", "write") == 200_000
    assert log_bytes(recorded) < 400_000


def test_signals_interrupt_as_before_and_handlers_may_write(record):
    assert record("signals").files["between signals"] == (0, 500)


def test_a_helper_may_idle_in_a_read_and_be_cancelled_there(record):
    recorded = record("cancelled")
    assert total(recorded.rows, "io_input", "read_for_ever") > 0.05
    assert recorded.share("io") < 0.05


def test_children_do_not_confuse_their_parent(record):
    recorded = record("children")
    assert recorded.files == {"parent": (0, 7)}
    assert total(recorded.rows, "io_bytes_written", rank=0) == 3
    assert (recorded.folder / "child").stat().st_size == 100


@pytest.mark.parametrize("mpi", MPIS)
def test_a_rank_that_writes_is_blamed_at_the_line_that_writes(built, tmp_path, mpi):
    program = built("checkpoint.c", "-pthread", f"-D{mpi}", compiler=f"mpicc.{mpi}")
    recorded = Recorded(tmp_path, *mpirun(mpi, 2), program)
    lines = (PROGRAMS / "checkpoint.c").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "the slow line" in text)
    finding = recorded.report["findings"][0]
    assert (finding["function"], finding["line"], finding["ranks"]) == ("save", line, [0])
    assert recorded.report["time"]["io"] > 0.3
    assert recorded.files["checkpoint"] == (5 << 20, 5 << 20)
    assert not {"[socket]", "[pipe]"} & set(recorded.files), "those are MPI's own"
    assert f"5.2 MB  {tmp_path}/checkpoint\n" in recorded.summary


@pytest.fixture
def text_output(built, tmp_path):
    return lambda *command, rows=4000: Recorded(
        tmp_path, *mpirun("mpich", 2),
        built("text_output.c", f"-DROWS={rows}", compiler="mpicc.mpich"), *command)


@pytest.mark.parametrize("rows_a_step", [4000, 200])
def test_the_work_between_folded_writes_is_blamed_where_it_is_done(text_output, rows_a_step):
    rows = text_output(rows=rows_a_step).rows
    computing = sum(row.value for row in rows if (row.metric, row.rank) == ("time", 0) and not any(
        frame in ("write", "[off CPU]") or frame.startswith("MPI_") for frame in row.path))
    assert total(rows, "delay_barrier", "format_row") > 0.6 * computing > 0


def test_the_work_in_a_brief_flood_stays_out_of_what_follows_it(text_output):
    events = [(float(event[0]), *event[3:5]) for event in text_output(rows=3).events
              if event[1:3] == ["0", "0"] and event[3] in ("enter", "leave")]
    barriers = [at for at, (_, kind, path) in enumerate(events)
                if kind == "enter" and path.endswith("MPI_Barrier")]
    steps = [events[end][0] - events[start + 1][0] for start, end in zip(barriers, barriers[1:])]
    # The program does nothing between its last write and the barrier.
    lasts = [events[at][0] - events[at - 1][0] for at in barriers]
    assert statistics.median(lasts) < 0.08 * statistics.median(steps)


def test_a_command_that_one_rank_runs_is_uneven_work(text_output):
    assert text_output("sleep 0.02").report["efficiency"]["serialisation"] > 0.8


def test_the_stages_of_a_pipeline_idle_while_they_wait_for_the_slowest(tmp_path):
    recorded = Recorded(tmp_path, "sh", "-c", "head -c 1000000 /dev/zero | (sleep 0.3; cat) | wc")
    assert total(recorded.rows, "io_pipe_output") > 0.2 < total(recorded.rows, "io_pipe_input")
    assert recorded.report["time"]["io"] < 0.15
    said = nacre("predict", recorded.run, "--without", "nanosleep").stdout
    assert "no gain" not in said and "up to 0.3" in " ".join(said.split())
