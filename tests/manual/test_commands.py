"""Runs the commands of the README and of the tutorial, as the Markdown has them.

A block of `sh` is run, and a plain block after it is what it prints. The checkout that they see has
the build under test as its own, and a solver with fewer steps.
"""

import collections
import os
import re
import shutil

import pytest
from pages import README, blocks, read
from support import BUILD, ROOT, mpirun, run, was_crowded

TUTORIAL = ROOT / "docs" / "tutorial.md"
END_OF_BLOCK = "\f"
# Nothing needs building again, and the tests cannot run inside themselves.
PRELUDE = """set -e
exec 2>&1
make() { if [ "$1" = test ]; then command make -n test; else command make -o all "$@"; fi; }
"""

Step = collections.namedtuple("Step", "commands shown printed")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    top = tmp_path_factory.mktemp("checkout")
    shutil.copy(ROOT / "Makefile", top)
    for folder in "scripts", "examples":
        shutil.copytree(ROOT / folder, top / folder)
    main = top / "examples" / "solver" / "main.c"
    shortened, count = re.subn(r"STEPS = \d+", "STEPS = 300", read(main))
    assert count == 1
    main.write_text(shortened)

    (top / "build" / "release").mkdir(parents=True)
    for name in "bin", "cmake_install.cmake":
        (top / "build" / "release" / name).symlink_to(BUILD.resolve() / name)
    (top / "mpi").mkdir()
    for name in "mpicc", "mpirun":
        (top / "mpi" / name).symlink_to(shutil.which(f"{name}.openmpi"))
    return top


def follow(page, checkout, *path):
    """Types a page's commands into one shell, which has `path` before the system's."""
    found = blocks(page)
    typed = [(block.text, after.text if after and not after.language else "")
             for block, after in zip(found, found[1:] + [None]) if block.language == "sh"]
    script = PRELUDE + "".join(f"{text}printf '{END_OF_BLOCK}'\n" for text, _ in typed)
    search = ":".join(map(str, [*path, checkout / "mpi", os.environ["PATH"]]))
    printed = run("bash", "-c", script, cwd=checkout, env=dict(
        HOME=str(checkout), PATH=search, MAKEFLAGS="", OMPI_MCA_mpi_yield_when_idle="1")).stdout
    return [Step(*step, text) for step, text in zip(typed, printed.split(END_OF_BLOCK))]


@pytest.fixture(scope="module")
def readme(checkout):
    run("mpicc.openmpi", "-O2", "-g", *(checkout / "examples" / "solver").glob("*.c"), "-lm", "-o",
        checkout / "app")
    return follow(README, checkout)


@pytest.fixture(scope="module")
def tutorial(checkout):
    return follow(TUTORIAL, checkout, BUILD.resolve() / "bin")


def wording(text):
    """Its lines, less the figures and spacing, which change from run to run."""
    figure = r"[-+]?\d[\d.,]*(%| [mun]?s\b)?"
    return [" ".join(re.sub(figure, "#", line).split()) for line in text.splitlines() if line]


def check_wording(steps, run_directory):
    if was_crowded(run_directory):
        pytest.skip("other work took the cores, which changes the findings")
    assert any(step.shown for step in steps)
    for step in steps:
        assert set(wording(step.shown)) - set(wording(step.printed)) == set(), step.printed


def test_the_readme_installs_and_records_a_program(readme, checkout):
    assert (checkout / ".local" / "bin" / "nacre").exists()
    assert "refine_mesh" in (checkout / "run.html").read_text(encoding="utf-8")
    assert "solver: 2 ranks" in readme[0].printed and "app: 4 ranks" in readme[1].printed


def test_the_demo_prints_what_the_readme_shows(readme, checkout):
    check_wording(readme, next(checkout.glob("build/release/demo-*/run")))


def test_the_tutorial_prints_what_it_shows(tutorial, checkout):
    # In so short a run, noise decides whether these two find a gain.
    check_wording([step for step in tutorial if not re.search("diff|ideal", step.commands)],
                  checkout / "solver" / "before")


def refinements_by_rank(sources, folder):
    """How often each rank runs the hot line. Load cannot change that, unlike samples."""
    folder.mkdir()
    run("mpicc.openmpi", "-O2", "--coverage", *sources.glob("*.c"), "-lm", "-o", "app", cwd=folder)
    run(*mpirun("openmpi", 2), "sh", "-c", "GCOV_PREFIX=$OMPI_COMM_WORLD_RANK exec ./app",
        cwd=folder, env=dict(GCOV_PREFIX_STRIP="99", OMPI_MCA_mpi_yield_when_idle="1"))
    counts = []
    for rank in "01":
        notes, = folder.glob("*mesh.gcno")
        listing = run("gcov", "--stdout", shutil.copy(notes, folder / rank)).stdout
        count = re.search(r"([\d#]+): *\d+:.*heat \+= 1 /", listing)[1]
        counts.append(int(count.replace("#", "0")))
    return counts


def test_the_tutorials_fix_shares_the_work_and_keeps_the_result(tutorial, checkout, tmp_path):
    idle, whole = refinements_by_rank(checkout / "examples" / "solver", tmp_path / "before")
    shares = refinements_by_rank(checkout / "solver", tmp_path / "after")
    assert idle == 0 < whole and shares == pytest.approx([whole / 2] * 2, rel=0.05)
    first, second = re.findall(r"Mean temperature.*", "".join(step.printed for step in tutorial))
    assert first == second


def test_the_tutorial_shows_the_patch_that_it_applies():
    shown, = [block.text for block in blocks(TUTORIAL) if block.language == "diff"]
    assert shown in read(ROOT / "examples" / "solver" / "share_spot.patch")


def test_the_lines_that_the_output_names_are_the_solvers():
    named = {"mesh.c:45": "heat +=", "mesh.c:41": "for (int part", "main.c:25": "refine_mesh(",
             "halo.c:17": "MPI_Recv(", "relax.c:14": "mesh->next[row][column] ="}
    for place, code in named.items():
        file, line = place.split(":")
        assert place in read(README) and place in read(TUTORIAL)
        assert code in read(ROOT / "examples" / "solver" / file).splitlines()[int(line) - 1]
