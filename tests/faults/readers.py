"""Every way in which the command reads a run."""

import os
import pathlib
import resource
import shutil

from support import NACRE, TESTS, nacre

RELEASED = TESTS / "released" / "format-1"
SANITIZED = b"__asan_init" in NACRE.read_bytes()
MOST_BYTES = 4 * 10**9

# RUN and OUT stand for paths.
WRITERS = ["report RUN --html OUT", "diff RUN RUN --html OUT",
           *(f"export RUN --format {name} -o OUT"
             for name in ["otf2", "perfetto", "cube", "pprof", "folded"])]
READERS = ["report RUN", "report RUN --top-down --lines", "report RUN --tsv", "report RUN --json",
           "dump RUN", "diff RUN RUN", "diff RUN RUN --json", "predict RUN --ideal-network",
           "predict RUN --ideal-network --json", *WRITERS]


def words_of(reader, source, output):
    return [{"RUN": source, "OUT": output}.get(word, word) for word in reader.split()]


def cap_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))


def remove(path):
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def read(reader, source, *more, output="out", status=None, **options):
    remove(output)
    return nacre(*words_of(reader, source, output), *more, status=status,
                 errors="surrogateescape", preexec_fn=cap_memory, **options)


def contents(path):
    """All the files at or under a path, by name."""
    path = pathlib.Path(path)
    return {str(file.relative_to(path)): file.read_bytes()
            for file in [path, *path.rglob("*")] if file.is_file()}
