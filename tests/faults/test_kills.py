"""A rank that is killed at any moment leaves every call that it had finished."""

import pathlib
import random
import struct

import pytest

from readers import remove
from support import LONG, TESTS, compile_program, mpirun, nacre, parse_table, total


@pytest.fixture(scope="module")
def doomed(tmp_path_factory):
    return compile_program("mpicc.mpich", TESTS / "faults" / "doomed.c",
                           tmp_path_factory.mktemp("doomed") / "doomed", "-pthread")


def kill_and_count(doomed, seed):
    chance, tallies = random.Random(seed), pathlib.Path("tallies")
    tallies.write_bytes(bytes(32))
    remove("run")
    options = ["--profile"] if seed % 5 == 1 else []
    nacre("record", "-o", "run", *options, *mpirun("mpich", 2), doomed, chance.randrange(2),
          chance.randint(1, 30000), "early" if seed % 4 == 0 else "late", status=None)
    result = nacre("report", "run", "--tsv", "--metric", "visits")
    assert "did not end normally" in result.stderr and "damaged" not in result.stderr, seed
    rows = parse_table(result.stdout)
    for rank, counts in enumerate(struct.iter_unpack("2q", tallies.read_bytes())):
        for call, finished in zip(["MPI_Sendrecv", "MPI_Allreduce"], counts):
            assert total(rows, "visits", under=call, rank=rank) - finished in (0, 1), seed


@pytest.mark.parametrize("seed", range(4))
def test_a_few_kills_lose_no_finished_call(doomed, seed):
    kill_and_count(doomed, seed)


@pytest.mark.skipif(not LONG, reason="set NACRE_LONG=1")
def test_hundreds_of_kills_lose_no_finished_call(doomed):
    for seed in range(4, 304):
        kill_and_count(doomed, seed)
