"""Measures Nacre beside its peers. Usage: run.py BUILD_DIR [BENCHMARK...]

A benchmark is a function from a Bench to figures, and one line in BENCHMARKS.
"""

import argparse
import pathlib
import sys
import tempfile
from collections.abc import Callable, Iterator

import analysis
import applications
import comparing
import control
import exports
import extremes
import counters
import libc
import openmp
import page
import papi
import python
import recording
import sde
import slowdowns
import starting
import trace_library
from harness import Bench, Figure, Unavailable

BENCHMARKS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "calls": recording.open_mpi_calls,
    "mpich-calls": recording.mpich_calls,
    "logical-calls": recording.logical_calls,
    "openmp": openmp.constructs,
    "control": control.costs,
    "counters": counters.costs,
    "python": python.slowdown,
    "py-spy": python.beside_py_spy,
    "sample": recording.sample,
    "lammps": slowdowns.lammps,
    "lammps-omp": slowdowns.lammps_threads,
    "espresso": slowdowns.espresso,
    "hpcc": slowdowns.hpcc,
    "large-hpcc": slowdowns.large_hpcc,
    "mpi4py": slowdowns.mpi4py,
    "lammps-counts": applications.lammps,
    "espresso-counts": applications.espresso,
    "hpcc-counts": applications.hpcc,
    "papi": papi.calls,
    "libc": libc.calls,
    "make": libc.build,
    "sde": sde.operations,
    "report": analysis.usual,
    "shapes": analysis.shapes,
    "scale": analysis.scale,
    "long-run": extremes.long_run,
    "many-ranks": extremes.ranks,
    "many-threads": extremes.threads,
    "many-paths": extremes.paths,
    "many-processes": extremes.processes,
    "many-communicators": extremes.communicators,
    "many-events": extremes.events,
    "many-generated-ranks": extremes.generated_ranks,
    "many-groups": extremes.groups,
    "start": starting.recorded,
    "small-inputs": starting.small_inputs,
    "lammps-report": starting.lammps_report,
    "own-format": analysis.own_format,
    "trace-library": trace_library.calls,
    "page": page.costs,
    "predictions": comparing.predictions,
    "comparing": comparing.costs,
    "exports": exports.small_and_large,
    "exports-2": exports.two_ranks,
}


def print_row(what: str, ours: str, peer: str, ratio: str, target: str) -> None:
    print(f"{what:<46}{ours:>12}{peer:>24}{ratio:>7}  {target}", flush=True)


def print_figure(figure: Figure) -> None:
    def amount(value: float) -> str:
        return f"{value:,.{1 if abs(value) >= 5 else 2}f} {figure.unit}"

    peer = ratio = ""
    if figure.peer is not None:
        peer = f"{figure.peer_name} {amount(figure.peer)}"
        ratio = f"{figure.ours / figure.peer:.2f}" if figure.peer > 0 else ""
    limits = []
    if figure.most is not None:
        limits.append((f"{figure.most:g} {figure.unit}", figure.ours <= figure.most))
    if figure.most_ratio is not None and figure.peer is not None:
        limits.append((f"ratio {figure.most_ratio:.2f}",
                       figure.ours <= figure.most_ratio * figure.peer))
    target = ", ".join(f"{limit}: {'met' if met else 'MISSED'}" for limit, met in limits)
    print_row(figure.what, amount(figure.ours), peer, ratio, target)


def main() -> int:
    parser = argparse.ArgumentParser(description="Measures Nacre beside its peers.")
    parser.add_argument("build", type=pathlib.Path, help="a build or installation directory")
    parser.add_argument("names", nargs="*", metavar="benchmark", help=", ".join(BENCHMARKS))
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    if not set(arguments.names) <= set(BENCHMARKS):
        parser.error(f"the benchmarks are {', '.join(BENCHMARKS)}")

    status = 0
    print_row("", "Nacre", "peer", "ratio", "target")
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="nacre-bench-") as folder:
            bench = Bench(arguments.build.resolve(), pathlib.Path(folder), arguments.repeats)
            try:
                for figure in BENCHMARKS[name](bench):
                    print_figure(figure)
            except Unavailable as reason:
                print(f"{name}: {reason}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
