"""Runs the hazards in more ways than the tests have time for. See docs/architecture.md."""

import argparse
import concurrent.futures
import itertools
import os
import pathlib
import random
import shutil
import subprocess
import sys
import tempfile
import time

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent))

import hazards  # noqa: E402
from support import BUILD, TESTS, compile_program, run, table, total  # noqa: E402

PROGRAMS = TESTS / "record" / "programs"
COMPILERS = {"gcc": "g++", "clang": "clang++"}
SOURCES = {
    "signal_hazards.c": (hazards.SIGNAL_CASES, ["-pthread", "-lm"]),
    "process_hazards.c": (hazards.PROCESS_CASES, ["-pthread", "-ldl"]),
    "wait_hazards.c": (hazards.WAIT_CASES, ["-pthread"]),
    "runtime_hazards.cc": (hazards.RUNTIME_CASES, hazards.RUNTIME_FLAGS),
}
MODES = [[], ["--rate", "10000"], ["--rate", "20000"], ["--rate", "10000", "--profile"]]
NOBODY = 65534


def prepare(folder):
    """An installation and the programs, where any user can reach them."""
    folder.chmod(0o755)
    run("cmake", "--install", BUILD, "--prefix", folder / "tools")
    (folder / "private").mkdir()
    compile_program("cc", PROGRAMS / "plugin.c", folder / "private/libplugin.so",
                    "-shared", "-fPIC")
    compile_program("cc", PROGRAMS / "without_perf.c", folder / "without_perf")
    for (source, (cases, flags)), compiler, level in itertools.product(
            SOURCES.items(), COMPILERS, range(4)):
        program = folder / f"{pathlib.Path(source).stem}-{compiler}-O{level}"
        compile_program(COMPILERS[compiler] if source.endswith(".cc") else compiler,
                        PROGRAMS / source, program, f"-O{level}", *flags)
        run("strip", program, "-o", f"{program}-stripped")
        yield from itertools.product([program, pathlib.Path(f"{program}-stripped")], cases)


def fault_of(folder, program, case, denies_perf, user, mode):
    """What went wrong, or None."""
    scratch = pathlib.Path(tempfile.mkdtemp(dir=folder))
    scratch.chmod(0o777)
    start = [folder / "without_perf"] if denies_perf else []
    how = dict(status=None, cwd=scratch, **({} if user is None else
                                            dict(user=user, group=user, extra_groups=[])))
    try:
        plain = run(*start, program, case, **how)
        recorded = run(*start, folder / "tools/bin/nacre", "record", "-o", "run", *mode,
                       program, case, **how)
        ends = [(result.returncode, result.stdout) for result in (plain, recorded)]
        if ends[0] != ends[1] or plain.returncode != 0:
            return f"unrecorded {ends[0]}, recorded {ends[1]}"
        if "none dropped" not in recorded.stderr or "damaged" in recorded.stderr:
            return recorded.stderr
        under = None if program.name.endswith("stripped") else "work"
        # On a crowded core, a thread's turns may nearly all fall between the kernel's ticks.
        fewest = hazards.FEWEST_SAMPLES if mode and "refused" not in recorded.stderr else 1
        if total(table(scratch / "run"), "samples", under=under) < fewest:
            return f"too few samples\n{recorded.stderr}"
        return None
    except (AssertionError, subprocess.TimeoutExpired) as error:
        return str(error)
    finally:
        shutil.rmtree(scratch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="then start no more")
    parser.add_argument("--jobs", type=int, default=2 * len(os.sched_getaffinity(0)),
                        help="runs at a time; by default they crowd the cores")
    parser.add_argument("--seed", type=int, default=0, help="of the order")
    parser.add_argument("cases", nargs="*", help="only these")
    arguments = parser.parse_args()
    users = [None, NOBODY] if os.getuid() == 0 else [None]
    with tempfile.TemporaryDirectory(prefix="nacre-hazards-") as name:
        folder = pathlib.Path(name)
        trials = [(*build, *way) for build in prepare(folder)
                  if build[1] in (arguments.cases or [build[1]])
                  for way in itertools.product([False, True], users, MODES)]
        random.Random(arguments.seed).shuffle(trials)
        end = time.monotonic() + arguments.seconds

        def attempt(trial):
            if time.monotonic() > end:
                return None
            fault = fault_of(folder, *trial)
            if fault:
                program, case, denies_perf, user, mode = trial
                print(f"{program.name} {case} {' '.join(mode)}, perf denied: {denies_perf}, "
                      f"user: {user}: {fault}", flush=True)
            return bool(fault)

        with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
            faults = [fault for fault in pool.map(attempt, trials) if fault is not None]
    print(f"{sum(faults)} faults in {len(faults)} runs, of {len(trials)} combinations")
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())
