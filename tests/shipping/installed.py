"""What any installation must do, however it was made."""

import os
import re

from support import TESTS, compile_program, mpirun, run

NOBODY = 65534
AS_ORDINARY_USER = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}
BUSY = TESTS / "shipping" / "busy.c"


def check_main_job(prefix, folder):
    program = compile_program("cc", BUSY, folder / "busy")
    run(prefix / "bin/nacre", "record", program, cwd=folder, **AS_ORDINARY_USER)
    report = run(prefix / "bin/nacre", "report", cwd=folder, **AS_ORDINARY_USER)
    assert re.search(r"keep_busy +busy\.c:\d", report.stdout)


def check_mpi_job(prefix, folder, mpi):
    command, recorded = prefix / "bin/nacre", folder / f"{mpi}.run"
    program = compile_program(f"mpicc.{mpi}", TESTS / "report/late_rank.c", folder / mpi)
    run(command, "record", "-o", recorded, *mpirun(mpi, 2), program, "world", 1)
    report = run(command, "report", recorded).stdout
    assert re.search(r"[1-9]\d* MPI calls", report)
    assert run(*mpirun(mpi, 2), command, "report", recorded).stdout == report


def needed_by(file):
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", file).stdout))


def check_recorder_needs_glibc_alone(prefix):
    glibc = {"libc.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "ld-linux-x86-64.so.2"}
    assert {"libc.so.6"} <= needed_by(prefix / "lib/nacre/libnacre-record.so") <= glibc
