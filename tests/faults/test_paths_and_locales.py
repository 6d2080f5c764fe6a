"""Any path and any locale give what a plain one gives."""

import json
import os
import pathlib
import shlex
import shutil

import pytest

from readers import READERS, RELEASED, SANITIZED, WRITERS, contents, read
from support import BUILD, NACRE, nacre, run, table, total

# The last is a byte that is no UTF-8.
ODD = "a b'c\"d$e`f\\g*[h];:%s,=é漢字ש\udcff"
SECRETIVE = BUILD / "tests/faults/faults_secretive"


@pytest.fixture(scope="module")
def turkish(tmp_path_factory):
    """It has a decimal comma, eight bits, and an I that is not the capital of i."""
    if not os.path.exists("/usr/share/i18n/locales/tr_TR"):
        pytest.skip("the package locales is not installed")
    folder = tmp_path_factory.mktemp("locales")
    run("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", folder / "tr_TR")
    return {"LOCPATH": str(folder), "LC_ALL": "tr_TR"}


def test_every_subcommand_takes_odd_paths_in_another_locale(turkish):
    odd = shutil.copytree(RELEASED, pathlib.Path(ODD) / ODD)
    output = pathlib.Path(ODD) / f"out{ODD}"
    for reader in READERS:
        plain = read(reader, RELEASED, status=0)
        result = read(reader, odd, output=output, env=turkish, status=0)
        if "--json" in reader:
            json.loads(result.stdout.encode())
        if not reader.startswith("diff"):
            assert result.stdout == plain.stdout, reader
        if reader in WRITERS:
            assert contents(output).keys() == contents("out").keys(), reader
        if "otf2" in reader:
            assert table(output) == table("out")


def test_a_program_is_recorded_from_an_odd_path_in_another_locale(turkish):
    os.mkdir(ODD)
    program = shutil.copy(SECRETIVE, f"{ODD}/{ODD}")
    options = {"env": turkish, "errors": "surrogateescape"}
    result = nacre("record", "--rate", "199.5", "--delay", "0.0", program, "x", **options)
    assert result.stdout == "0,5\n"
    [*_, recorded] = shlex.split(result.stderr.splitlines()[-1])
    os.unlink(program)
    assert total(table(recorded), "io_bytes_written", under="main") > 0
    shutil.copy(SECRETIVE, program)
    result = nacre("stat", "-e", "task-clock", "--", program, "x", **options)
    assert result.stdout == "0,5\n" and "task-clock" in result.stderr
    assert nacre("counters", **options).stdout == nacre("counters").stdout


def test_papis_region_file_has_a_decimal_point(turkish):
    run(SECRETIVE, "x", env={**turkish, "PAPI_EVENTS": "sde:::own::half=instant"})
    [file] = pathlib.Path("papi_hl_output").iterdir()
    assert '"0.5"' in file.read_text()


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer needs memory without limit")
def test_the_advice_to_share_the_work_can_be_pasted(copy):
    for log in copy.glob("logs/*"):
        os.truncate(log, 15 * 10**6)
    result = run("sh", "-c", 'ulimit -d 400000; exec "$@"', "sh", NACRE, "report",
                 copy.rename("it's"), status=1)
    assert shlex.split(result.stderr.split(": ")[-1])[-2:] == ["report", "it's"]


def test_lists_and_sizes_are_taken_as_people_type_them():
    result = nacre("stat", "-e", "page-faults, task-clock\r", "true")
    assert "page-faults" in result.stderr and "task-clock" in result.stderr
    nacre("record", "--size-limit", "200MB", "true")


@pytest.mark.parametrize("words", [["--metric", "time\r"], ["--from", "0.1\r"], ["--flat\r"]])
def test_a_refusal_names_the_carriage_return_of_a_script_from_windows(words):
    result = nacre("report", RELEASED, *words, status=None)
    assert result.returncode and "is a carriage return" in result.stderr
