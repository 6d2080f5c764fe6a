"""A page holds the source of what was measured, and no other."""

import os
import pathlib
import shutil
import subprocess
import sys
import time

import pytest

from support import NACRE, compile_program, nacre

SOURCE = pathlib.Path(__file__).with_name("measured.c")
TEXT = SOURCE.read_text()


def line_of(words):
    return TEXT[:TEXT.index(words)].count("\n") + 1


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    compile_program("cc", shutil.copy(SOURCE, folder), folder / "measured")
    nacre("record", "-o", folder / "run", folder / "measured")
    return folder


@pytest.fixture
def folder(recorded):
    yield recorded
    shutil.copy(SOURCE, recorded)


def write(run, *options):
    """The page, and what is said of it."""
    page = run.with_name("page.html")
    said = nacre("report", run, "--html", page, *options).stderr
    return page.read_text(), said


def test_lines_have_their_metrics_and_inlined_calls(browser, folder):
    page, said = write(folder / "run")
    assert f"  {folder}/measured.c: add_up, main\n" in said
    assert "sum += i" in page and "trade secret" not in page and "static volatile" not in page
    browser.open((folder / "page.html").as_uri())
    browser.press("2")
    browser.click("#flat")
    browser.click("#calls .name", "add_up")
    assert browser.texts("#calls [aria-selected=true] .label") == ["add_up inlined"]
    line = line_of("sum += i")
    assert browser.texts(f"[data-line='{line}'] code") == [TEXT.split("\n")[line - 1].strip()]
    browser.click("#calls .name", "main")
    assert browser.texts(".marked .number") == [str(line_of("add_up();"))]
    inclusive, exclusive = browser.texts(".marked .cell")
    assert inclusive.endswith("%") and exclusive != inclusive
    assert browser.texts(".marked + .call button") == ["add_up inlined"]
    assert browser.evaluate("window.wasRun") is None


def test_no_source_leaves_the_text_out_and_the_lines_in(browser, folder):
    page, said = write(folder / "run", "--no-source")
    assert "sum += i" not in page and "measured.c" not in said
    browser.open((folder / "page.html").as_uri())
    browser.press("2")
    browser.click("#flat")
    browser.click("#calls .name", "main")
    assert str(line_of("add_up();")) in browser.texts("#source .number")


def test_a_scripts_functions_are_shown_too(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import time\nKEY = 'a trade secret'\ndef nap():\n    time.sleep(0.01)\n"
                      "    return 'rested'\nnap()\n")
    nacre("record", "-o", tmp_path / "run", sys.executable, "-S", script)
    page, said = write(tmp_path / "run")
    assert f"  {script}: nap, <module>\n" in said
    assert "return 'rested'" in page and "trade secret" not in page


def test_the_files_of_installed_libraries_are_counted_and_not_listed(tmp_path):
    nacre("record", "-o", tmp_path / "run", sys.executable, "-S", "-c", "import json, logging")
    said = write(tmp_path / "run")[1]
    assert "files of installed libraries\n" in said and said.count("\n") == 2


def test_a_changed_file_is_left_out(folder):
    (folder / "measured.c").write_text(TEXT.replace("sum += i", "sum -= i"))
    page, said = write(folder / "run")
    assert "= i;" not in page
    assert "measured.c: it has changed since the recording" in said


def test_a_file_edited_after_the_build_is_left_out(folder, tmp_path):
    os.utime(folder / "measured.c", (time.time() + 5,) * 2)
    nacre("record", "-o", tmp_path / "run", folder / "measured")
    page, said = write(tmp_path / "run")
    assert "sum += i" not in page and "edited after the program was built" in said


def test_a_file_swapped_for_an_older_one_during_the_run_is_left_out(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import os, time\ntime.sleep(1.05 - time.time() % 1)\n"
                      "os.rename(__file__ + '.old', __file__)\n")
    script.with_suffix(".py.old").write_text("never = 'ran'\n" * 3)
    os.utime(script.with_suffix(".py.old"), (0, 0))
    nacre("record", "-o", tmp_path / "run", sys.executable, "-S", script)
    page, said = write(tmp_path / "run")
    assert "never = " not in page and f"  {script}: it " in said


def test_a_killed_recording_has_source(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import time, sys\ntime.sleep(0.01)  # a nap\nsys.stdin.read()\n")
    with subprocess.Popen([NACRE, "record", "-o", tmp_path / "run", sys.executable, "-S", script],
                          stdin=subprocess.PIPE) as record:
        deadline = time.time() + 30
        while time.time() < deadline and not any(
                str(script) in listing.read_text() for listing in tmp_path.glob("run/sources/*")):
            time.sleep(0.02)
        record.kill()
    assert "# a nap" in write(tmp_path / "run")[0]


def test_a_comparison_has_the_lines_of_files_that_stayed_the_same(browser, folder, tmp_path):
    position = f"add_up (measured.c:{line_of('sum += i')})"
    for name, text in [("moved", TEXT), ("edited", "\n" + TEXT)]:
        (tmp_path / name).mkdir()
        source = tmp_path / name / "measured.c"
        source.write_text(text)
        program = compile_program("cc", source, source.with_suffix(""), "-DSECONDS=0.3")
        nacre("record", "-o", tmp_path / name / "run", program)
        runs = folder / "run", tmp_path / name / "run"
        table = nacre("diff", *runs, "--lines", "--tsv").stdout
        assert (position in table) == ("measured.c:" in table) == (name == "moved")
        nacre("diff", *runs, "--html", tmp_path / "page.html")
        browser.open((tmp_path / "page.html").as_uri())
        browser.click(".changes button", "add_up")
        assert browser.texts("#calls [aria-selected=true] .name") == ["add_up"]
        assert ("sum += i" in "".join(browser.texts("#source"))) == (name == "moved")
        nacre("diff", *runs, "--html", tmp_path / "page.html", "--no-source")
        assert "sum += i" not in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("listing", [None, "", "- {}\n", "0" * 64 + " {}\n", " {}\n", "{}"])
def test_a_run_that_only_names_a_file_does_not_get_it(folder, tmp_path, listing):
    run = shutil.copytree(folder / "run", tmp_path / "run")
    shutil.rmtree(run / "sources")
    if listing is not None:
        (run / "sources").mkdir()
        (run / "sources" / "0").write_text(listing.format(folder / "measured.c"))
    page, said = write(run)
    assert "sum += i" not in page and "It holds no source" in said


def test_loops_are_in_the_trees_with_lines_and_in_the_source(browser, folder):
    write(folder / "run")
    outer, inner = line_of("while (clock"), line_of("for (int i")
    browser.open((folder / "page.html").as_uri())
    browser.press("2")
    browser.click("#flat")
    assert browser.texts("#calls .kind-loop") == []
    browser.click("#lines")
    for mode in ("flat", "top-down"):
        browser.click("#calls .kind-loop", "loop in add_up")
        browser.click(f"#{mode}")
        browser.click("#calls .kind-loop", "loop in main")
        assert browser.texts(".marked .number") == [str(outer)]
        browser.click("#calls .kind-loop", "loop in add_up")
        assert browser.texts("#calls [aria-selected=true] .position") == [f"measured.c:{inner}"]
        assert (browser.texts(".marked + .loop .cell")[0] ==
                browser.texts("#calls [aria-selected=true] .cell")[0] != "")
    browser.click("#bottom-up")
    browser.click("#hot")
    assert browser.texts("#calls .kind-loop") == ["loop in add_up", "loop in main"]


def test_a_link_selects_its_function_though_a_loop_was_selected(browser, folder):
    write(folder / "run")
    browser.open((folder / "page.html").as_uri() + "#view=explore&mode=flat&lines=1")
    browser.click("#calls .kind-loop", "loop in add_up")
    browser.click("#tab-verdict")
    browser.click(".spots button", "add_up")
    assert browser.texts("#calls [aria-selected=true] .name") == ["add_up"]
