"""What `nacre record` promises as a command."""

import os
import pathlib
import shlex
import shutil
import signal
import subprocess

import pytest

from support import BUILD, ENVIRONMENT, NACRE, nacre, run, table, total


@pytest.fixture
def worker(build):
    return [build("process_hazards.c", "-pthread", "-ldl"), "work"]


def one_line(result):
    assert result.stdout == "" and result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def contents(folder):
    return {path: path.read_bytes() for path in pathlib.Path(folder).rglob("*") if path.is_file()}


def slurm(step, rank):
    return dict(SLURM_JOB_ID="7", SLURM_STEP_ID=str(step), SLURM_PROCID=str(rank), SLURM_NTASKS="2")


def test_it_ends_with_the_programs_status():
    nacre("record", "sh", "-c", "exit 42", status=42)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL])
def test_it_dies_of_the_programs_signal(number):
    nacre("record", "sh", "-c", f"ulimit -c 0; kill -{int(number)} $$", status=-number)


def test_input_and_output_belong_to_the_program():
    assert nacre("record", "--", "cat", input="a line\n").stdout == "a line\n"


def test_options_after_the_command_belong_to_it():
    assert nacre("record", "echo", "-o", "--help").stdout == "-o --help\n"


def test_the_program_inherits_ignored_and_blocked_signals():
    def arrange():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    assert (nacre("record", *command, preexec_fn=arrange).stdout
            == run(*command, preexec_fn=arrange).stdout)


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_a_signal_reaches_the_program(name):
    number = signal.Signals[f"SIG{name}"]
    script = f"trap 'exit 9' {name}; echo ready; while :; do sleep 0.02; done"
    with subprocess.Popen([NACRE, "record", "sh", "-c", script], env=ENVIRONMENT,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        try:
            process.stdout.readline()
            process.send_signal(number)
            assert process.wait(timeout=60) == 9
        finally:
            process.kill()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once(build, send):
    command = [NACRE, "record", build("wait_hazards.c", "-pthread"), "count_signals"]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            process.stdout.readline()
            send(process.pid, signal.SIGUSR1)
            assert process.communicate(timeout=60)[0] == "1\n"
        finally:
            process.kill()


def test_the_users_preload_is_kept(build):
    library = str(build("plugin.c", "-shared", "-fPIC"))
    env = dict(LD_PRELOAD=library, ASAN_OPTIONS="verify_asan_link_order=0")
    assert library in nacre("record", "cat", "/proc/self/maps", env=env).stdout


def test_default_directories_are_numbered():
    pathlib.Path("nacre-true-2").write_text("in the way")
    nacre("record", "true")
    nacre("record", "/bin/true")
    assert sorted(os.listdir()) == ["nacre-true-1", "nacre-true-2", "nacre-true-3"]


def test_the_next_command_can_be_pasted(worker):
    said = nacre("record", "-o", "it's a $run", *worker).stderr
    command = said[said.rindex("nacre report"):]
    assert "work" in run("sh", "-c", shlex.quote(str(NACRE.parent)) + "/" + command).stdout


def test_an_installation_works_from_a_path_with_spaces(worker):
    run("cmake", "--install", BUILD, "--prefix", "first")
    os.rename("first", "my tools")
    run("my tools/bin/nacre", "record", "-o", "run", "env", "-i", *worker)
    assert total(table("run"), "samples", under="work") > 0


def test_the_run_outlives_the_program(worker):
    shutil.copy(worker[0], "copy")
    nacre("record", "-o", "run", "./copy", "work")
    os.remove("copy")
    assert total(table("run"), "samples", under="work") > 0


def test_the_recorder_needs_only_libc():
    dynamic = run("readelf", "-d", BUILD / "lib" / "nacre" / "libnacre-record.so").stdout
    needed = {line.split("[")[1].split(".")[0] for line in dynamic.splitlines() if "NEEDED" in line}
    assert "libc" in needed and needed <= {"libc", "libdl", "libpthread", "ld-linux-x86-64"}


@pytest.mark.parametrize("arguments, status, cause", [
    ([], 2, "needs a command"),
    (["-o"], 2, "-o needs a value"),
    (["--fast", "true"], 2, "--fast"),
    (["--size-limit", "5Q", "true"], 2, "5Q"),
    (["no-such-program"], 127, "no-such-program: command not found"),
    (["/etc/passwd"], 126, "Permission denied"),
    (["-o", "/proc/run", "true"], 1, "cannot write to /proc/run"),
    (["-o", "/etc/passwd", "true"], 1, "Not a directory"),
])
def test_bad_input_gets_one_line_and_leaves_nothing(arguments, status, cause):
    assert cause in one_line(nacre("record", *arguments, status=status))
    assert os.listdir() == []


def test_a_directory_in_use_is_left_alone():
    nacre("record", "-o", "run", "true")
    os.mkdir("papers")
    pathlib.Path("papers/draft").write_text("mine")
    before = contents(".")
    for folder in ("run", "papers"):
        assert "in use" in one_line(nacre("record", "-o", folder, "echo", "ran", status=1))
    assert contents(".") == before


def test_ranks_join_only_their_own_job_and_only_once():
    nacre("record", "-o", "run", "true", env=slurm(step=0, rank=0))
    nacre("record", "-o", "run", "true", env=slurm(step=1, rank=1), status=1)
    nacre("record", "-o", "run", "true", env=slurm(step=0, rank=0), status=1)
    assert nacre("record", "-o", "run", "true", env=slurm(step=0, rank=1)).stderr == ""
    assert len(os.listdir("run/logs")) == 2


def test_a_static_program_runs_and_gets_a_message(build):
    program = build("remote_shell.c", "-static")
    result = nacre("record", program, "host", "exit", "3", status=3)
    assert "statically linked" in one_line(result)
    assert os.listdir() == []
    os.mkdir("mine")
    nacre("record", "-o", "mine", program, "host", "true")
    assert os.listdir("mine") == []


@pytest.mark.parametrize("env", [{}, slurm(step=0, rank=0)])
def test_a_static_program_in_a_script_is_named(build, env):
    script = f"{build('remote_shell.c', '-static')} host true 2>&1"
    result = nacre("record", "-o", "run", "sh", "-c", script, env=env)
    assert result.stdout == "" and "remote_shell is statically linked" in result.stderr
    assert "remote_shell is statically linked" in nacre("report", "run").stdout


def test_a_static_program_among_a_launchers_is_named(build):
    # This launcher may die of SIGPIPE if its ranks end at once.
    result = nacre("record", "-o", "run", "mpirun.mpich", "-n", 1, "sleep", 0.3, ":", "-n", 1,
                   build("remote_shell.c", "-static"), "host", "true")
    assert "remote_shell is statically linked" in result.stderr


def test_a_run_of_static_ranks_says_why_it_is_empty(build):
    nacre("record", "-o", "run", build("remote_shell.c", "-static"), "host", "true",
          env=slurm(step=0, rank=1))
    assert "statically linked" in one_line(nacre("report", "run", status=1))


@pytest.mark.skipif(os.getuid() != 0, reason="only root can make a program of another user's")
def test_a_set_uid_program_is_named():
    if "NoNewPrivs:\t1" in pathlib.Path("/proc/self/status").read_text():
        pytest.skip("set-uid has no effect here")
    shutil.copy("/bin/true", "other")
    os.chown("other", 65534, -1)
    os.chmod("other", 0o4755)
    assert "is set-uid" in one_line(nacre("record", "./other"))
    assert "other is set-uid" in nacre("record", "sh", "-c", "./other; true").stderr


def test_help_shows_both_forms():
    text = nacre("record", "--help").stdout
    assert "nacre record mpirun" in text and "srun nacre record" in text
