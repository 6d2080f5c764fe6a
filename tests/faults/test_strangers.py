"""Someone else's run does nothing to its reader, and tells nothing of its author but what
docs/format.md lists."""

import contextlib
import os
import pathlib
import pty
import re
import subprocess
import tty

import pytest

from readers import READERS, contents, read, remove, words_of
from support import BUILD, NACRE, compile_program, nacre

SECRET = "canary-5c1f0e"
PROGRAM = b"/opt/example/program"


def replace_in_logs(run, old, new):
    assert len(old) == len(new)
    for log in run.glob("logs/*"):
        assert old in log.read_bytes()
        log.write_bytes(log.read_bytes().replace(old, new))


def on_terminal(reader, run):
    remove("out")
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    shown = b""
    with subprocess.Popen([NACRE, *words_of(reader, run, "out")], stdout=theirs, stderr=theirs,
                          env={**os.environ, "NO_COLOR": "1"}):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while more := os.read(ours, 1 << 16):
                shown += more
    os.close(ours)
    assert shown
    # Progress goes back to the start of its line.
    return re.sub(rb"\r(?=nacre: | )|(?<= )\r", b"", shown).decode(errors="surrogateescape")


def test_nothing_that_a_run_names_is_run_or_written(copy):
    """The program is a library that leaves a trace if it is loaded, and has no saved symbols."""
    pathlib.Path("trap.c").write_text(
        '#include <fcntl.h>\n__attribute__((constructor)) void f(void) { creat("sprung", 0600); }')
    [module] = copy.glob("modules/*")
    trap = compile_program("cc", "trap.c", "trap.so", "-shared", "-fPIC",
                           f"-Wl,--build-id=0x{module.name}")
    module.unlink()
    replace_in_logs(copy, PROGRAM, b"./" + trap.encode().rjust(len(PROGRAM) - 2, b"/"))
    os.mkdir("outside")
    for name in ["loops", "sources"]:
        (copy / name).symlink_to("../outside")
    before = contents(".")
    for reader in READERS:
        read(reader, copy, status=0, env={"HOME": "outside", "TMPDIR": "outside"})
        remove("out")
        assert contents(".") == before and not os.listdir("outside"), reader


def test_an_export_does_not_have_glibc_look_up_the_host(copy):
    result = read("export RUN --format otf2 -o OUT", copy, status=0, env={"LD_DEBUG": "bindings"})
    assert "`fwrite'" in result.stderr
    assert not re.search(r"to \S*libc\.so.*`gethostid'", result.stderr)


def test_a_key_does_not_lead_out_of_the_run(copy):
    [module] = copy.glob("modules/*")
    key = "../../".ljust(len(module.name), "f")
    module.rename(module.parent / key)
    replace_in_logs(copy, module.name.encode(), key.encode())
    result = read("report RUN --flat", copy)
    assert "compute" not in result.stdout and "is damaged" in result.stderr


@pytest.mark.parametrize("link, target", [("unmeasured", "../private"),
                                          ("unmeasured/app", "../../private/key")])
def test_a_link_does_not_bring_the_readers_files_into_a_report(copy, link, target):
    os.mkdir("private")
    pathlib.Path("private/key").write_text(SECRET)
    (copy / link).parent.mkdir(exist_ok=True)
    (copy / link).symlink_to(target)
    assert SECRET not in read("report RUN", copy, status=0).stdout


@pytest.mark.parametrize("escape", ["\033]0;\a", "\x9b2J\x7f"], ids=["ascii", "unicode"])
def test_no_name_steers_the_terminal(copy, escape):
    for name in [PROGRAM, b"MPI_Allreduce", b"example"]:
        replace_in_logs(copy, name + b"\0", name[:-5] + escape.encode() + b"\0")
    (copy / "logs" / f"{escape}.log").touch()
    (copy / "unmeasured").mkdir()
    (copy / "unmeasured" / escape).write_text(escape)
    run = copy.rename(f"run{escape}")
    for reader in [*READERS, "predict RUN --without MPI_Allre", "dump RUN --lines",
                   "export RUN --format folded -o /dev/stdout"]:
        # JSON escapes only what its standard asks.
        controls = "[\0-\10\13-\37]" if "--json" in reader else "[\0-\10\13-\37\x7f-\x9f]"
        assert not re.search(controls, on_terminal(reader, run)), reader


@pytest.mark.parametrize("options", [[], ["--profile"], ["-e", "task-clock"]])
def test_a_run_holds_no_environment_arguments_or_data(options):
    nacre("record", "-o", "run", *options, "sh", "-c", f'"$0" {SECRET} && read -r line',
          BUILD / "tests/faults/faults_secretive", input=SECRET + "\n",
          env={"PASSWORD": SECRET, SECRET: "1", "OMP_" + SECRET: SECRET, "SLURM_JOB_NAME": SECRET})
    files = contents("run")
    assert any(b"faults_secretive" in held for held in files.values())
    assert not [name for name, held in files.items() if SECRET.encode() in name.encode() + held]
