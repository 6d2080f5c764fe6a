"""Long work shows on a terminal, and Ctrl-C stops it and leaves nothing half written."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import subprocess
import termios

import pytest

from support import ENVIRONMENT, NACRE, TESTS, compile_program, nacre

DRAFT = "*/.nacre-*"
CLEARED = rb"\r +\r"


@pytest.fixture(scope="module", name="inputs")
def run_and_stall(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    nacre("record", "-o", folder / "run", "sleep", "0.01")
    compile_program("cc", TESTS / "scale" / "stall.c", folder / "stall.so", "-shared", "-fPIC",
                    "-ldl")
    return folder


class Terminal:
    """The command in the foreground of a terminal of its own."""

    def __init__(self, inputs, folder, stall_at, *arguments, ignored=()):
        def prepare():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)

        self.end, theirs = pty.openpty()
        self.shown = b""
        self.process = subprocess.Popen(
            [NACRE, *arguments], cwd=folder, stdin=theirs, stdout=theirs, stderr=theirs,
            start_new_session=True, preexec_fn=prepare,
            env={**ENVIRONMENT, "LD_PRELOAD": str(inputs / "stall.so"), "STALL_AT": stall_at,
                 "ASAN_OPTIONS": "verify_asan_link_order=0"})
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()
        os.close(self.end)

    def read(self):
        assert select.select([self.end], [], [], 60)[0], self.shown
        self.shown += os.read(self.end, 4096)

    def await_text(self, *texts):
        while not all(text.encode() in self.shown for text in texts):
            self.read()

    def await_end(self):
        with contextlib.suppress(OSError):
            while True:
                self.read()
        return self.process.wait()

    def press_ctrl_c(self):
        os.write(self.end, b"\x03")
        return self.await_end()


@pytest.mark.parametrize("name", ["otf2", "perfetto", "pprof", "folded", "cube"])
def test_an_interrupted_export_leaves_nothing(inputs, tmp_path, name):
    with Terminal(inputs, tmp_path, DRAFT, "export", inputs / "run", "--format", name,
                  "-o", "out") as terminal:
        terminal.await_text("stalled")
        assert list(tmp_path.iterdir())
        assert terminal.press_ctrl_c() == -signal.SIGINT
    assert not list(tmp_path.iterdir())
    assert b"cannot" not in terminal.shown


def test_writing_shows_and_an_interruption_keeps_the_earlier_file(inputs, tmp_path):
    (tmp_path / "out").write_text("earlier")
    with Terminal(inputs, tmp_path, DRAFT, "report", inputs / "run", "--html", "out") as terminal:
        terminal.await_text("stalled", "nacre: writing the results (")
        assert terminal.press_ctrl_c() == -signal.SIGINT
    assert re.search(CLEARED, terminal.shown)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_batch_systems_signal_does_the_same_and_an_ignored_one_stays_so(inputs, tmp_path):
    with Terminal(inputs, tmp_path, DRAFT, "diff", inputs / "run", inputs / "run", "--html", "out",
                  ignored=[signal.SIGHUP]) as terminal:
        terminal.await_text("stalled")
        terminal.process.send_signal(signal.SIGHUP)
        terminal.process.terminate()
        assert terminal.await_end() == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stall_at, stage", [("*/modules/.*", "saving the program's symbols"),
                                             ("run/logs", "reading definitions")])
def test_record_shows_its_own_work_and_keeps_the_run(inputs, tmp_path, stall_at, stage):
    with Terminal(inputs, tmp_path, stall_at, "record", "-o", "run", "true") as terminal:
        terminal.await_text("stalled", f"nacre: {stage} (")
        assert terminal.press_ctrl_c() == -signal.SIGINT
    assert re.search(CLEARED + rb".*For the full report:  nacre report run\r\n", terminal.shown)
    assert not list((tmp_path / "run").rglob(".*"))
    assert nacre("report", tmp_path / "run").stdout.startswith("true: 1 process")


def test_a_terminal_gets_the_same_output_as_a_pipe(inputs, tmp_path):
    with Terminal(inputs, tmp_path, "no such file", "dump", inputs / "run") as terminal:
        assert terminal.await_end() == 0
    shown = re.split(CLEARED, terminal.shown)[-1].decode().replace("\r\n", "\n")
    assert shown == nacre("dump", inputs / "run").stdout
