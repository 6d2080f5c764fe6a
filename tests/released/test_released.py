"""A run that a release recorded opens whole in every later one.

Each `format-N` is a run of program.c, less the symbols of the system's libraries. `format-N.tsv`
holds totals that the recording release gave for it. Neither is ever made again.
"""

import csv
import json
import pathlib

import pytest

from support import nacre, table, total

HERE = pathlib.Path(__file__).resolve().parent


@pytest.fixture(scope="module", params=sorted(path.parent for path in HERE.glob("*/manifest")),
                ids=lambda path: path.name)
def released(request):
    return request.param


def test_its_totals_are_those_of_its_release(released):
    rows = table(released)
    with released.with_suffix(".tsv").open() as file:
        expected = list(csv.DictReader(file, delimiter="\t"))
    assert expected
    for row in expected:
        own = [other for other in rows if other.thread == int(row["thread"])]
        assert total(own, row["metric"], rank=int(row["rank"])) == pytest.approx(
            float(row["total"]), rel=1e-4), row


def test_it_holds_what_the_program_did(released):
    rows = table(released)
    assert total(rows, "visits", under="MPI_Send") == 5
    assert total(rows, "visits", under="MPI_Allreduce") == 10
    assert total(rows, "bytes_rcvd", under="steps", rank=0) == 5 * 800
    assert total(rows, "bytes_put", under="one_sided") == 2 * 8
    assert total(rows, "io_bytes_written", under="save") == 2 * 800
    assert total(rows, "unmatched_messages") == 0


def test_its_symbols_still_give_the_guilty_line(released):
    findings = json.loads(nacre("report", released, "--json").stdout)["findings"]
    assert ("compute", "/opt/example/program.c", 19, [1]) in [
        (found["function"], found["file"], found["line"], found["ranks"]) for found in findings
        if found["wait"] == "mpi_latesender"]
