"""Other people's programs: their results stay the same, and our counts are EZTrace's."""

import collections
import pathlib
import re
from collections.abc import Callable, Iterator

from harness import Bench, Figure
from recording import MELT, numbers

SILICON = """&control pseudo_dir='/usr/share/espresso/pseudo' /
&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=30 /
&electrons conv_thr=1e-9 /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
6 6 6 1 1 1
"""

# EZTrace misses MPI_Comm_free when Fortran calls it.
SEEN_FROM_FORTRAN = r"(?!MPI_Comm_free)"
# How often hpcc calls the others depends on the clock.
HPCC_STEADY = r"MPI_(Alltoall|Comm_split|Comm_free|Gather|Reduce)$"


def eztrace_counts(bench: Bench, folder: pathlib.Path) -> collections.Counter[str]:
    """It names a call from Fortran as that language's symbol does."""
    events = bench.run("otf2-print", next(folder.rglob("*.otf2")))
    return collections.Counter("MPI_" + name.capitalize() for name in re.findall(
        r'^ENTER .*"(?:MPI|mpi)_(\w+?)_?"', events, re.MULTILINE))


def compare(bench: Bench, name: str, command: list[str], answer: Callable[[str], object],
            steady: str = "") -> Iterator[Figure]:
    """`answer` finds the program's result, given its output. `steady` picks the calls."""
    mpirun = ["mpirun.openmpi", "-n", "2"]
    plain = answer(bench.run(*mpirun, *command))
    ours = answer(bench.run(bench.nacre, "record", "-o", bench.fresh("run"), *mpirun, *command))
    yield Figure(f"{name}, results that changed", "", plain != ours, most=0)

    sums: dict[str, float] = collections.defaultdict(float)
    for line in bench.run(bench.nacre, "report", "run", "--tsv").splitlines()[1:]:
        metric, path, _, _, value = line.split("\t")
        sums[path.rpartition(";")[2] if metric == "visits" else metric] += float(value)
        sums["partial"] += float(value) * (metric == "samples" and path.startswith("[partial]"))
    yield Figure(f"{name}, unmatched messages", "", sums["unmatched_messages"], most=0)
    yield Figure(f"{name}, partial stacks", "%", 100 * sums["partial"] / sums["samples"], most=0.1)

    bench.run(*mpirun, "eztrace", "-t", "openmpi", "-o", bench.fresh("peer"), *command)
    theirs = {call: count for call, count in eztrace_counts(bench, bench.folder / "peer").items()
              if re.match(steady, call)}
    yield Figure(f"{name}, calls of {len(theirs)} functions", "",
                 sum(sums[call] for call in theirs), "EZTrace", sum(theirs.values()))
    for call, count in theirs.items():
        if sums[call] != count:
            yield Figure(f"{name}, {call} DIFFERS", "", sums[call], "EZTrace", count)


def lammps(bench: Bench) -> Iterator[Figure]:
    yield from compare(bench, "LAMMPS", ["lmp", "-in", str(MELT), "-log", "none"],
                       lambda output: numbers(r"^ +250 +(\S+) +(\S+) +\S+ +(\S+) +(\S+)", output))


def espresso(bench: Bench) -> Iterator[Figure]:
    (bench.folder / "silicon.in").write_text(SILICON)
    yield from compare(bench, "Quantum ESPRESSO", ["pw.x", "-in", "silicon.in"],
                       lambda output: numbers(r"^! +total energy += +(\S+)", output),
                       SEEN_FROM_FORTRAN)


def write_hpcc_input(bench: Bench, size: int) -> None:
    example = pathlib.Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (bench.folder / "hpccinf.txt").write_text(
        re.sub(r"(?m)^2( +Ps)", r"1\1", example).replace("1000 ", f"{size} "))


def hpcc(bench: Bench) -> Iterator[Figure]:
    def answer(_: str) -> object:
        text = (bench.folder / "hpccoutf.txt").read_text()
        (bench.folder / "hpccoutf.txt").unlink()
        return [numbers(rf"^{name}=(\S+)", text) for name in ("Success", "HPL_RnormI")]

    write_hpcc_input(bench, 200)  # small, because EZTrace writes every failed poll
    yield from compare(bench, "hpcc", ["hpcc"], answer, HPCC_STEADY)
