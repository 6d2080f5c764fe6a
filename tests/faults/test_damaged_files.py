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
