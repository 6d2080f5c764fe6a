"""When an allocation fails, the output is as ever, or else one line says that memory ran out."""

import os
import random
import re
import tarfile

import pytest

from readers import READERS, RELEASED, SANITIZED, contents, read
from support import BUILD, LONG

pytestmark = pytest.mark.skipif(SANITIZED, reason="AddressSanitizer has its own allocator")


def refusing(number, reader, source, library=""):
    env = {"LD_PRELOAD": str(BUILD / "tests/faults/libfaults_scarce_memory.so"),
           "REFUSED_ALLOCATION": str(number), "REFUSED_LIBRARY": library}
    threads = [] if reader.startswith("dump") else ["--threads", 1]
    result = read(reader, source, *threads, env=env)
    written = contents("out")
    # The one has a random identifier, and the other the time of day.
    written.pop("traces.otf2", None)
    if written and "cube" in reader:
        with tarfile.open("out") as cube:
            written = {member.name: cube.extractfile(member).read() for member in cube}
    return result, (result.stdout, written)


def refuse_in_turn(reader, source, library=""):
    """Without NACRE_LONG=1, only some, or those of one library."""
    counted, expected = refusing(0, reader, source, library)
    numbers = range(1, int(counted.stderr.split()[-1]) + 1)
    for number in numbers if LONG or library else random.Random(reader).sample(numbers, 8):
        result, output = refusing(number, reader, source, library)
        if result.returncode == 0:
            assert output == expected, number
        else:
            assert result.returncode == 1, number
            assert not os.path.exists("out") or output[1] == expected[1], number
            assert re.search("(?i)\nnacre: .*memory.*\n$", result.stderr), number


@pytest.mark.parametrize("reader", READERS)
def test_in_a_run(reader):
    refuse_in_turn(reader, RELEASED)


def test_in_libdw_which_does_not_check_them_all():
    refuse_in_turn("report RUN --tsv --lines", RELEASED, "libdw")


def test_in_an_archive(archive):
    refuse_in_turn("report RUN --tsv", archive)
