"""What recording adds to OpenMP's constructs, beside what they cost unmeasured."""

import pathlib
from collections.abc import Iterator

from harness import Bench, Figure, bytes_under
from recording import least_ns, result

RUNTIMES = {"libgomp": "gcc", "libomp": "clang"}
THREADS = {"region": 2, "barrier": 2, "critical": 1, "task": 1}


def one_construct(bench: Bench, runtime: str, program: pathlib.Path, name: str) -> Iterator[Figure]:
    """The threads pay at the same time, so what the construct gains is the cost to each."""
    env = dict(OMP_NUM_THREADS=str(THREADS[name]), OMP_PROC_BIND="true")
    plain, ours = bench.in_turns(
        lambda: bench.run(program, name, env=env),
        lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"), program, name, env=env))
    yield Figure(f"Added to a {name}: {runtime}", "ns", least_ns(ours) - least_ns(plain),
                 "unmeasured", least_ns(plain), most=150)
    yield Figure(f"Trace for a {name}, a thread: {runtime}", "B",
                 bytes_under(bench.folder / "run" / "logs") / result(ours[-1])[0] / THREADS[name])


def constructs(bench: Bench) -> Iterator[Figure]:
    for runtime, compiler in RUNTIMES.items():
        program = bench.compile(compiler, "openmp_constructs.c", "-fopenmp")
        for name in THREADS:
            yield from one_construct(bench, runtime, program, name)
