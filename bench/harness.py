"""What the benchmarks share: building and running programs, and repeating them fairly."""

import dataclasses
import os
import pathlib
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping
from typing import Optional, TypeVar

SOURCES = pathlib.Path(__file__).resolve().parent

ONE_HOST = dict(re.findall(r"(?m)^(\w+)=(.*)", (SOURCES / "../scripts/one-host.env").read_text()))
ENVIRONMENT = dict(os.environ, **ONE_HOST, OMP_NUM_THREADS="1")

Result = TypeVar("Result")


class Unavailable(Exception):
    """A program that the benchmark needs is missing or has failed."""


@dataclasses.dataclass
class Figure:
    what: str
    unit: str
    ours: float
    peer_name: str = ""
    peer: Optional[float] = None
    most: Optional[float] = None  # the targets
    most_ratio: Optional[float] = None


@dataclasses.dataclass
class Usage:
    seconds: float
    cpu_seconds: float  # with its children's
    megabytes: float  # at the peak of the largest process


@dataclasses.dataclass
class Bench:
    build: pathlib.Path
    folder: pathlib.Path  # for whatever the benchmark writes
    repeats: int

    @property
    def nacre(self) -> pathlib.Path:
        return self.build / "bin" / "nacre"

    def run(self, *command: object, env: Optional[Mapping[str, str]] = None) -> str:
        """Runs a command in the folder, and returns its standard output."""
        words = [str(word) for word in command]
        try:
            result = subprocess.run(words, cwd=self.folder, env={**ENVIRONMENT, **(env or {})},
                                    stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                    errors="replace", timeout=900)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(f"{error}; try scripts/install-deps bench") from error
        if result.returncode != 0:
            raise Unavailable(f"{' '.join(words)} failed:\n{result.stderr}")
        return result.stdout

    def usage(self, *command: object) -> Usage:
        """Runs a command for what it costs."""
        program = self.folder / "usage"
        if not program.exists():
            self.compile("cc", "usage.c")
        self.run(program, "usage.txt", *command)
        return Usage(*map(float, (self.folder / "usage.txt").read_text().split()))

    def compile(self, compiler: str, source: str, *flags: str) -> pathlib.Path:
        program = self.folder / pathlib.Path(source).stem
        self.run(compiler, "-O2", "-g", "-D_GNU_SOURCE", SOURCES / source, "-o", program, *flags)
        return program

    def fresh(self, name: str) -> pathlib.Path:
        """A path in the folder at which there is nothing."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return self.folder / name

    def in_turns(self, *trials: Callable[[], Result]) -> list[list[Result]]:
        """Repeats each trial. They take turns, so that a busy spell hits them all alike."""
        results: list[list[Result]] = [[] for _ in trials]
        for repeat in range(self.repeats):
            for step in range(len(trials)):
                index = (repeat + step) % len(trials)
                results[index].append(trials[index]())
        return results


def bytes_under(folder: pathlib.Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def timed(*command: object) -> list[object]:
    """The words that run a command, and print its name and its user, system and elapsed time."""
    script = 'TIMEFORMAT="${0##*/} %U %S %R"; { time "$0" "$@"; } 2>&1'
    return ["bash", "-c", script, *command]
