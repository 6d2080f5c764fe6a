"""A disk that fills up, at one point after another."""

import os

import pytest

from readers import RELEASED, WRITERS, contents, read, remove, words_of
from support import BUILD, LONG, NACRE, nacre, run

PAGE = 4096


def on_small_disk(pages, *words):
    """Runs the command with so much room in `disk`, and copies what it leaves to `left`."""
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("mount namespaces are refused here")
    remove("left")
    os.makedirs("disk", exist_ok=True)
    script = (f"mount -t tmpfs -o size={(pages + 1) * PAGE} none disk && echo >disk/.full"
              ' || exit 99; "$@"; status=$?; rm disk/.full; cp -r disk left; exit $status')
    # An OTF2 archive that cannot be written is abandoned, since closing it would crash.
    return run("unshare", "--mount", "sh", "-c", script, "sh", NACRE, *words, status=None,
               env={"ASAN_OPTIONS": "detect_leaks=0"} if "otf2" in words else {})


def pages_of(path):
    return sum(-(-len(held) // PAGE) for held in contents(path).values())


@pytest.mark.parametrize("writer", WRITERS)
def test_an_output_is_whole_or_absent(writer):
    read(writer, RELEASED, status=0)
    needed = pages_of("out")
    for pages in range(needed) if LONG else {0, needed - 1}:
        result = on_small_disk(pages, *words_of(writer, RELEASED, "disk/out"))
        assert result.returncode == 1, pages
        assert result.stderr == "nacre: cannot write disk/out: No space left on device\n", pages
        assert not os.listdir("left")


@pytest.mark.parametrize("pages", range(24) if LONG else [0, 2, 3, 5])
def test_the_program_runs_on_and_the_user_is_told(pages):
    result = on_small_disk(pages, "record", "-o", "disk/run",
                           BUILD / "tests/faults/faults_secretive", "x")
    assert (result.returncode, result.stdout) == (0, "0.5\n")
    assert "disk is full" in result.stderr or "No space left" in result.stderr
    if "For the full report" in result.stderr:
        assert "damaged" not in nacre("report", "left/run").stdout
