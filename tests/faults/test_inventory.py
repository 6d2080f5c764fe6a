"""A run that `record` has finished says which of its files have since been lost or changed."""

import json
import pathlib
import shutil

import pytest

from support import BUILD, NACRE, mpirun, nacre, run

PROGRAM = BUILD / "tests/faults/faults_parent"


def notes(source):
    """Those that name a file of the run."""
    return [note for note in json.loads(nacre("report", source, "--json").stdout)["notes"]
            if f"{source}/" in note]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """With a file of each kind, and a program that is gone."""
    folder = tmp_path_factory.mktemp("inventory")
    shutil.copy(PROGRAM, folder / "program")
    nacre("record", "-o", "run", "sh", "-c", "./program; /sbin/ldconfig --version; :", cwd=folder)
    (folder / "program").unlink()
    return folder / "run"


@pytest.fixture
def copy(whole, own_folder):
    return shutil.copytree(whole, pathlib.Path("run"))


def without_inventory(source):
    manifest = source / "manifest"
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:2]))


def test_a_whole_run_has_no_such_note(copy):
    assert not notes(copy)
    without_inventory(copy)
    assert not notes(copy)


@pytest.mark.parametrize("folder", ["logs", "modules", "loops", "sources", "unmeasured"])
def test_each_file_is_named_if_it_is_lost(copy, folder):
    files = [file for file in sorted(copy.glob(f"{folder}/*")) if file.stat().st_size]
    assert files
    for file in files[:1] + files[1:][-1:]:
        whole = file.read_bytes()
        file.unlink()
        assert f"{file} is missing, so " in " ".join(notes(copy))
        for rest in b"", whole[:len(whole) // 2]:
            file.write_bytes(rest)
            assert str(file) in " ".join(notes(copy))
        file.write_bytes(whole)


@pytest.mark.parametrize("pattern", ["manifest", "logs/*", "loops/*", "sources/*", "unmeasured/*"])
def test_one_altered_bit_is_noticed(copy, pattern):
    file = max(copy.glob(pattern), key=lambda file: file.stat().st_size)
    altered = bytearray(file.read_bytes())
    altered[-2] ^= 1
    file.write_bytes(altered)
    assert str(file) in " ".join(notes(copy))


def test_a_manifest_that_is_cut_after_a_line_is_noticed(copy):
    manifest = copy / "manifest"
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:-1]))
    assert notes(copy) == [
        "run/manifest is damaged or cut short, so other losses may go unnoticed."]


def test_lost_loops_are_noticed_without_an_inventory(copy):
    without_inventory(copy)
    shutil.rmtree(copy / "loops")
    [note] = notes(copy)
    assert note.startswith("The run has no run/loops/") and note.endswith("loops are missing.")


def test_a_program_that_was_killed_has_a_checksum_too():
    nacre("record", "-o", "run", "sh", "-c", "kill -9 $$", status=-9)
    assert not notes("run")
    [log] = pathlib.Path("run/logs").iterdir()
    log.write_bytes(log.read_bytes()[:-1] + b"!")
    assert notes("run") == [
        f"{log} was altered after it was recorded, so its figures may be wrong."]


def test_a_process_may_outlive_the_recording():
    """It ends when the test closes its input, and that is then no change to the run."""
    run("sh", "-c", f"""mkfifo gate done; exec 3<>gate
        '{NACRE}' record -o run sh -c 'exec 4<gate 5<>done; cat <&4 & :' 3>&- >/dev/null 2>&1
        exec 6<done 3>&-; cat <&6""")
    assert not notes("run")


def test_ranks_list_their_own_logs():
    run(*mpirun("mpich", 2), NACRE, "record", "-o", "run", PROGRAM)
    assert not notes("run")
    child = max(pathlib.Path("run/logs").glob("rank1.*"), key=lambda log: log.name.split(".")[-2])
    child.unlink()
    assert notes("run") == [f"{child} is missing, so the report lacks what was recorded there."]
