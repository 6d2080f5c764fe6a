"""Loops of a program whose file a script overwrites in place, as `cp` does."""

import pathlib
import re
import shutil

import pytest
from support import TESTS, nacre, table


@pytest.fixture
def program(compile_once):
    return shutil.copy(compile_once("cc", TESTS / "loops" / "programs" / "phases.c"), "./app")


def has_loop(run_directory, function):
    return any(frame.startswith(f"loop in {function} ")
               for row in table(run_directory, "--loops") for frame in row.path)


def remarks(run_directory):
    return " ".join(nacre("report", run_directory).stdout.split())


def test_loops_outlast_a_copy_over_the_program(program):
    script = f"""id=$(readelf -n {program} | sed -n 's/.*Build ID: //p')
                 {program} run/modules/$id && cp /bin/true {program}"""
    nacre("record", "-o", "run", "sh", "-c", script)
    assert has_loop("run", "early") and has_loop("run", "late")
    assert "missing" not in remarks("run")


def test_loops_that_were_saved_only_in_part_are_said_to_be_missing(program):
    """The run is made to look as if `record` had been killed before it saved the second loop."""
    nacre("record", "-o", "first", program)
    nacre("record", "-o", "run", program, ".")
    shutil.copytree("first/loops", "run/loops", dirs_exist_ok=True)
    manifest = pathlib.Path("run/manifest")
    manifest.write_text(manifest.read_text().split("file ")[0])
    assert has_loop("run", "late") and "missing" not in remarks("run")
    shutil.copy("/bin/true", program)
    assert has_loop("run", "early") and not has_loop("run", "late")
    assert "app has since changed or gone, so some of its loops are missing" in remarks("run")


@pytest.mark.parametrize("overwrite", ["cp /bin/true app", "truncate -s 9000 app"],
                         ids=["with another", "half-way through a copy of itself"])
def test_a_program_that_is_overwritten_at_once_has_its_names_or_a_note(program, overwrite):
    nacre("record", "-o", "run", "sh", "-c", f"{program} && {overwrite}")
    assert has_loop("run", "early") or re.search(
        "app was not saved in the run .* no names|loops are missing", remarks("run"))
