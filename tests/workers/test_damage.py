"""A damaged file gives a report with a note, or one line of refusal. Either names the file."""

import random
import shutil

import pytest

from support import DAMAGE_TRIALS, REFERENCE, ROOT, TESTS, compile_program, mpirun, nacre
from tracing import RandomProgram, Trace

# More of them make a longer search.
CHUNK = 1 << 18
FILES = ["traces.otf2", "traces.def", "traces/1.def", "traces/1.evt"]


@pytest.fixture(name="anchor")
def random_trace(tmp_path):
    return RandomProgram(3, ranks=3, threads=2).run(steps=40).write(tmp_path / "trace")


def report(source):
    """Returns all that was printed, once it is sure that Nacre alone spoke."""
    result = nacre("report", source, status=None, errors="replace",
                   env={"LSAN_OPTIONS": f"suppressions={TESTS}/workers/damaged.supp"})
    assert result.returncode in (0, 1), result.stderr
    if result.returncode == 0:
        assert result.stderr == ""
    else:
        line, *rest = result.stderr.splitlines()
        assert not rest, result.stderr
        assert line.startswith("nacre: ") and str(source.parent) in line
        assert "memory" not in line.replace(str(source.parent), "")
    return result.stdout + result.stderr


def alter_and_report(source, files):
    """An altered name or time cannot be told from a true one, so there need not be a note."""
    for seed in range(DAMAGE_TRIALS):
        chance = random.Random(seed)
        file = chance.choice(files)
        whole = file.read_bytes()
        altered = bytearray(whole)
        for _ in range(chance.choice([1, 1, 3, 20])):
            altered[chance.randrange(len(whole.rstrip(b"\0")))] = chance.choice(
                [0, 1, 2, 4, 8, 255, chance.randrange(256), chance.randrange(256)])
        file.write_bytes(altered)
        print(file, "seed", seed)
        report(source)
        file.write_bytes(whole)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_or_cut_file_is_named(anchor, name):
    file = anchor.parent / name
    whole = file.read_bytes().rstrip(b"\0")
    lengths = random.Random(1).sample(range(len(whole)), min(DAMAGE_TRIALS, len(whole)))
    for length in [0, 1, len(whole) - 1, *lengths]:
        file.write_bytes(whole[:length])
        assert f"{file} is " in report(anchor), length
    file.unlink()
    assert f"{file} is missing" in report(anchor)


@pytest.mark.parametrize("name", FILES)
def test_altered_bytes_do_no_harm(anchor, name):
    alter_and_report(anchor, [anchor.parent / name])


@pytest.mark.parametrize("folder", sorted(REFERENCE.glob("traces/*/")), ids=lambda path: path.name)
def test_altered_bytes_do_no_harm_in_real_traces(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "trace", copy_function=shutil.copyfile)
    alter_and_report(copy, sorted(copy.rglob("*.def")) + sorted(copy.rglob("*.evt")))


def test_a_cut_file_gives_exactly_the_calls_that_it_holds(tmp_path):
    trace = Trace(1)
    trace.region("unused")
    for _ in range(3 * CHUNK // 24):
        trace[0].now += 1
        trace[0].work("step", 1)
    anchor = trace.write(tmp_path / "trace")
    file = anchor.parent / "traces" / "0.evt"
    whole = file.read_bytes()
    # A timestamp, and an enter of region 1.
    enters = [b"\5" + time.to_bytes(8, "little") + b"\x0c\1\1"
              for time, kind, _ in trace[0].records if kind == "Enter"]
    for length in [1000, CHUNK - 1, CHUNK, CHUNK + 10, CHUNK + 29, CHUNK + 30, 2 * CHUNK + 5000]:
        file.write_bytes(whole[:length])
        held = next(count for count in range(min(length // 24 + 1, len(enters)), 0, -1)
                    if enters[count - 1] in whole[:length])
        assert nacre("dump", anchor).stdout.count("\tenter\t") == held
        assert f"{file} is cut short" in report(anchor)


def test_a_time_that_leaps_ahead_is_not_believed(tmp_path):
    trace = Trace(1)
    trace[0].work("first", 1000).work("second", 234).work("third", 1000)
    anchor = trace.write(tmp_path / "trace")
    file = anchor.parent / "traces" / "0.evt"
    true, leapt = ((1234 + leap).to_bytes(8, "little") for leap in (0, 1 << 40))
    file.write_bytes(file.read_bytes().replace(true, leapt))
    assert f"{file} is damaged" in report(anchor)
    assert nacre("dump", anchor).stdout.splitlines()[-1].startswith("0.001000000\t")


def test_a_list_longer_than_its_record_is_not_read(tmp_path):
    trace = Trace(3).start().finish()
    trace.group([2, 1, 2, 1])
    anchor = trace.write(tmp_path / "trace")
    file = anchor.with_suffix(".def")
    four_members = bytes([1, 4, 1, 2, 1, 1, 1, 2, 1, 1])
    file.write_bytes(file.read_bytes().replace(four_members, b"\4" + four_members[1:]))
    assert f"{file} is damaged" in report(anchor)


@pytest.fixture(scope="module", name="recorded")
def recorded_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    program = compile_program("mpicc.mpich", ROOT / "tests" / "analysis" / "late.c",
                              folder / "late")
    nacre("record", "-o", folder / "run", *mpirun("mpich", 2), program)
    return folder / "run"


def test_a_cut_log_is_named(recorded, tmp_path):
    copy = shutil.copytree(recorded, tmp_path / "run")
    [log] = copy.glob("logs/rank1.*")
    whole = log.read_bytes().rstrip(b"\0")
    for length in [0, 1, *random.Random(1).sample(range(len(whole)), DAMAGE_TRIALS)]:
        log.write_bytes(whole[:length])
        assert str(log) in report(copy), length


@pytest.mark.parametrize("files", ["logs/*", "modules/*", "*"])
def test_altered_bytes_do_no_harm_in_a_run(recorded, tmp_path, files):
    copy = shutil.copytree(recorded, tmp_path / "run")
    alter_and_report(copy, [file for file in sorted(copy.glob(files))
                            if file.is_file() and file.stat().st_size])
