"""Whatever has become of a file, every subcommand names it or says what is missing."""

import os
import random
import struct

import pytest

from readers import READERS, read, remove
from support import LONG

DAMAGE = {
    "missing": lambda file, whole: None,
    "empty": lambda file, whole: file.write_bytes(b""),
    "cut": lambda file, whole: file.write_bytes(whole[:len(whole.rstrip(b"\0")) // 2]),
    "overwritten": lambda file, whole: file.write_bytes(random.Random(1).randbytes(len(whole))),
    "fifo": lambda file, whole: os.mkfifo(file),
    "folder": lambda file, whole: file.mkdir(),
    "endless": lambda file, whole: file.symlink_to("/dev/zero"),
    "loop": lambda file, whole: file.symlink_to(file.name),
}


def said(reader, source):
    result = read(reader, source)
    assert result.returncode in (0, 1), result.stderr
    if result.returncode:
        assert result.stderr.count("\n") == 1 and not os.path.exists("out")
    page = open("out", errors="replace").read() if "--html" in reader and not result.returncode \
        else ""
    return " ".join((result.stdout + result.stderr + page).split())


def check_each_damage(source, file, if_missing):
    """Without NACRE_LONG=1, the subcommands take turns."""
    whole, chance = file.read_bytes(), random.Random(str(file))
    for kind, damage in DAMAGE.items():
        remove(file)
        damage(file, whole)
        for reader in READERS if LONG else chance.sample(READERS, 2):
            expected = if_missing if kind == "missing" else str(file)
            assert expected in said(reader, source), (kind, reader)


@pytest.mark.parametrize("pattern, if_missing", [
    ("manifest", "run/manifest"), ("logs/rank1.*", "Rank 1 left no log"),
    ("modules/*", "/opt/example/program was not saved")])
def test_a_runs_file_is_named(copy, pattern, if_missing):
    [file] = copy.glob(pattern)
    check_each_damage(copy, file, if_missing)


@pytest.mark.parametrize("name", ["traces.otf2", "traces.def", "traces/1.def", "traces/1.evt"])
def test_an_archives_file_is_named(archive, name):
    file = archive.parent / name
    check_each_damage(archive, file, str(file))


@pytest.mark.parametrize("ranks", [3, 2 + (63 << 16), 2 + (1 << 30)])
def test_an_altered_count_of_ranks_is_not_believed(copy, ranks):
    [log] = copy.glob("logs/rank1.*")
    with log.open("r+b") as file:
        file.seek(44)
        file.write(struct.pack("<I", ranks))
    text = said("report RUN", copy)
    assert text.startswith("program: 2 ranks") and f"{log} is damaged" in text


def test_damaged_loops_are_named(copy):
    [module] = copy.glob("modules/*")
    (copy / "loops").mkdir()
    (copy / "loops" / module.name).write_text("nest, cut short")
    assert f"run/loops/{module.name} is damaged" in said("report RUN", copy)


def claim_ranks(log, ranks):
    """As the launcher's word, which no communicator contradicts."""
    with log.open("r+b") as file:
        file.seek(44)
        file.write(struct.pack("<II", ranks, 0))


@pytest.mark.parametrize("sizes", [(4_000_000, 4_000_000), (40_000, 40_001)])
def test_ranks_that_left_no_logs_are_limited(copy, sizes):
    for log, ranks in zip(sorted(copy.glob("logs/*")), sizes):
        claim_ranks(log, ranks)
    refusal = read("report RUN", copy, status=1).stderr
    assert "run/logs/rank" in refusal and "which allow 65568 ranks" in refusal


def test_a_large_job_may_have_few_logs(copy):
    for log in copy.glob("logs/*"):
        claim_ranks(log, 20_000)
    assert "Rank 2 and 19997 more left no log" in said("report RUN", copy)


def test_groups_of_ranks_that_left_no_logs_are_limited(copy):
    def number(value):
        return bytes([value & 127 | 128, value >> 7 & 127 | 128, value >> 14])

    def communicator(ranks):
        return b"\4\5\0" + b"\0\1\0" + number(ranks) + b"\2"

    first, second = sorted(copy.glob("logs/*"))
    second.unlink()
    claim_ranks(first, 65_000)
    definitions = b"".join(communicator(65_000 - i) for i in range(300))
    with first.open("ab") as file:
        file.write(struct.pack("<4IQQ", 0x4b4e4843, 2**32 - 1, 1, 4096, 32 + len(definitions), 0)
                   + definitions.ljust(4096 - 32, b"\0"))
    assert f"{first}: the communicators have over" in read("report RUN", copy, status=1).stderr
