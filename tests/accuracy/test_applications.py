"""Debian's stripped LAMMPS and HPC Challenge, both of which are built for Open MPI."""

import re

import pytest

import known
import support

MPI = "openmpi"
LAMMPS = ["lmp", "-in", known.PROGRAMS / "liquid.lammps", "-log", "none"]

# What LAMMPS's time step calls between the readings of each of its timers.
SECTIONS = {
    "Pair": r"LAMMPS_NS::PairLJCut::compute\b",
    "Neigh": r"LAMMPS_NS::Neighbor::build\b",
    "Comm": r"LAMMPS_NS::(CommBrick::|Domain::pbc\b|Neighbor::decide\b)",
}

# hpcc reads the first word of each line: a matrix of order 2000 in blocks of 64, on a 1 x 2 grid.
HPCC_INPUT = "- - out 8 1 2000 1 64 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 0 0 0"


def expect_whole(recording):
    assert recording.total("visits", "MPI_Wait") > 0
    assert recording.total("unmatched_messages") == 0
    samples = recording.total("samples")
    assert samples > 200
    assert recording.total("samples", "[partial]") <= 0.001 * samples
    assert recording.total("visits", "[partial]") == 0


@pytest.fixture(scope="module")
def lammps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lammps")
    return known.Recording(folder / "run", MPI, 2, *LAMMPS, cwd=folder)


def thermodynamics(output):
    return re.search(r"^ *Step .*?(?=^Loop time)", output, re.M | re.S)[0]


def test_lammps_computes_the_same(lammps, tmp_path):
    plain = support.run(*support.mpirun(MPI, 2), *LAMMPS, cwd=tmp_path).stdout
    assert thermodynamics(lammps.output) == thermodynamics(plain)


def test_lammps_has_whole_stacks_and_matched_messages(lammps):
    expect_whole(lammps)


@pytest.mark.parametrize("section", SECTIONS)
def test_lammps_agrees_on_its_split_of_time(lammps, section):
    known.require_quiet(float(re.search(r"([\d.]+)% CPU use", lammps.output)[1]) / 100)
    loop = [row for row in lammps.rows
            if any(frame.startswith("LAMMPS_NS::Verlet::run") for frame in row.path)]
    inside = [row for row in loop if any(re.match(SECTIONS[section], frame) for frame in row.path)]
    percent = float(re.search(rf"^{section} +\|.*\| *([\d.]+)$", lammps.output, re.M)[1])
    assert 100 * support.total(inside, "time") / support.total(loop, "time") == pytest.approx(
        percent, abs=3)


def prepare_hpcc(folder):
    folder.mkdir()
    (folder / "hpccinf.txt").write_text("\n".join(HPCC_INPUT.split()) + "\n")
    return folder


def hpcc_results(folder):
    """Those that do not depend on the clock, with which hpcc seeds some of its tests."""
    names = r"Success|HPL_\wnorm\w|PTRANS_residual|MPIRandomAccess\w*_Errors"
    return dict(re.findall(rf"^({names})=(.*)", (folder / "hpccoutf.txt").read_text(), re.M))


def test_hpcc_computes_the_same_with_whole_stacks_and_matched_messages(tmp_path):
    plain, recorded = prepare_hpcc(tmp_path / "plain"), prepare_hpcc(tmp_path / "recorded")
    support.run(*support.mpirun(MPI, 2), "hpcc", cwd=plain)
    recording = known.Recording(tmp_path / "run", MPI, 2, "hpcc", cwd=recorded)
    results = hpcc_results(recorded)
    assert results["Success"] == "1" and "HPL_RnormI" in results
    assert results == hpcc_results(plain)
    expect_whole(recording)
