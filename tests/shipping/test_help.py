"""The help, and the man pages and completions that are made from it."""

import os
import pty
import re
import select
import shlex
import shutil
import subprocess

import pytest

from support import BUILD, NACRE, ROOT, nacre, run

SOURCES = ROOT / "src" / "cli"
SHARE = BUILD / "share"
COMMANDS = re.findall(r'\{"(\w+)", command_', (SOURCES / "main.c").read_text())
INTERNAL_OPTIONS = {"--hand-in"}


def accepted_options(command):
    source = "".join(path.read_text() for name in (command, f"{command}_options")
                     for path in SOURCES.glob(f"{name}.c"))
    shared = (SOURCES / "options.h").read_text().replace("\\\n", "")
    for macro, options in re.findall(r"#define (OPTION\w+)(.*)", shared):
        source = source.replace(macro, options)
    names = re.findall(r'\{"([a-z-]+)", \w+_argument', source)
    return {f"--{name}" for name in names} - INTERNAL_OPTIONS | {"--help"}


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def bash_offers(line):
    """The words offered, or the options with which the job is handed back to Readline."""
    script = """compopt() { echo "$2"; }; . "$1"; COMP_LINE=$3 COMP_POINT=${#3}; _nacre "$2"
                printf '%s\\n' "${COMPREPLY[@]}" """
    completion = SHARE / "bash-completion/completions/nacre"
    result = run("bash", "-c", script, "-", completion, NACRE, line)
    assert not result.stderr
    return set(result.stdout.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_completed_and_in_the_man_page(command):
    offered = bash_offers(f"nacre {command} --")
    assert offered == accepted_options(command)
    need("mandoc")
    page = SHARE / f"man/man1/nacre-{command}.1"
    text = re.sub(".\b", "", run("mandoc", "-T", "ascii", "-O", "width=200", page).stdout)
    assert offered <= set(re.findall(r"--[a-z-]+", text))
    assert f"nacre {command}" in text.split("EXAMPLES")[1]
    run("mandoc", "-T", "lint", "-W", "error", page)


@pytest.mark.parametrize("command", [name for name in COMMANDS if name not in ("record", "stat")])
def test_the_examples_are_valid_command_lines(command, tmp_path):
    for example in nacre(command, "--help").stdout.split("Examples:\n")[1].splitlines():
        words = shlex.split(re.split(r"  | \| ", example.strip())[0])
        assert words[:2] == ["nacre", command]
        assert nacre(*words[1:], status=None, cwd=tmp_path).returncode in (0, 1), example


@pytest.mark.parametrize("line, offers", [
    ("nacre ", set(COMMANDS)),
    ("nacre --v", {"--version"}),
    ("nacre re", {"record", "report"}),
    ("nacre report --view ", {"logical", "physical"}),
    ("nacre report --view=p", {"physical"}),
    ("nacre export --format p", {"perfetto", "pprof"}),
    ("nacre diff a b --scaling w", {"weak"}),
    ("nacre report --metric visi", {"visits"}),
    ("nacre report --threads ", set()),
    ("nacre report --html ", {"default"}),
    ("nacre report --lines ", {"default"}),
    ("nacre stat -e page-faults,io:::rc", {"rchar"}),
    ("nacre record -o ", {"dirnames"}),
    ("nacre record -o run --ra", {"--rate"}),
    ("nacre record -o run sha256su", {"sha256sum", "default"}),
    ("nacre record ./app --ra", {"default"}),
])
def test_bash_completes(line, offers):
    assert bash_offers(line) == offers


def read_until(terminal, end):
    text = b""
    while end not in text:
        assert select.select([terminal], [], [], 60)[0], text
        text += os.read(terminal, 4096)
    return text.decode()


def test_zsh_completes(tmp_path):
    need("zsh")
    (tmp_path / ".zshrc").write_text(f"""
        fpath=({shlex.quote(str(SHARE))}/zsh/site-functions $fpath)
        autoload compinit && compinit -u -D
        show() {{ print -r "<$BUFFER>" "shown"; BUFFER= }}; zle -N show; bindkey ^T show
        PS1=ready""")
    terminal, other_end = pty.openpty()
    environment = dict(ZDOTDIR=tmp_path, TERM="dumb", PATH=f"{NACRE.parent}:/usr/bin:/bin")
    with subprocess.Popen(["zsh", "-di"], stdin=other_end, stdout=other_end, stderr=other_end,
                          env=environment, start_new_session=True) as shell:
        try:
            read_until(terminal, b"ready")
            for typed, added in [("pre", "dict"), ("report --top", "-down"),
                                 ("report --view ph", "ysical"), ("diff --metric=visi", "ts"),
                                 ("record -o run sha256s", "um"), ("stat -e io:::rc", "har")]:
                os.write(terminal, f"nacre {typed}\t\x14".encode())
                assert f"<nacre {typed}{added}" in read_until(terminal, b"shown")
        finally:
            shell.kill()


@pytest.mark.parametrize("words", [["--help"], ["counters"], ["report", "absent"],
                                   ["report", ROOT / "tests/released/format-1"]])
def test_no_color_is_honoured_on_a_terminal(words):
    command = shlex.join(str(word) for word in [NACRE, *words])
    shown = run("script", "-qc", command, "/dev/null", stdin=subprocess.DEVNULL,
                env=dict(NO_COLOR="1", TERM="xterm-256color")).stdout
    assert shown and "\x1b" not in shown


def test_a_newcomers_guesses_lead_somewhere():
    assert nacre("help").stdout == nacre("--help").stdout
    assert nacre("help", "record").stdout == nacre("record", "--help").stdout
    assert "'nonsense' is not a command" in nacre("help", "nonsense", status=2).stderr
    assert "nacre record ./app" in nacre("./app", status=2).stderr
