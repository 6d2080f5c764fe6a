"""Comparisons of traces whose differences a test has chosen."""

import contextlib
import itertools
import json

import pytest

from support import NACRE, mpirun, nacre, run
from tracing import TICK, RandomProgram, Trace


@pytest.fixture(name="write")
def fixture_write(tmp_path):
    """Writes a run from the ticks of each call path, or of a list with one for each rank."""
    numbers = itertools.count()

    def write(work, ranks=1):
        trace = Trace(ranks).start()
        for (number, rank), (path, ticks) in itertools.product(enumerate(trace), work.items()):
            with contextlib.ExitStack() as stack:
                for name in filter(None, path.split(";")):
                    stack.enter_context(rank.inside(name))
                rank.now += ticks[number] if isinstance(ticks, list) else ticks
        end = max(rank.now for rank in trace)
        for rank in trace:
            rank.collective("MPI_Allreduce", end)
        return trace.finish().write(tmp_path / f"run{next(numbers)}")
    return write


def compare(*arguments):
    return json.loads(nacre("diff", "--json", *arguments).stdout)


def changes(*arguments):
    return [(";".join(change["path"][1:]), round(change["change"] / TICK))
            for change in compare(*arguments)["changes"]]


def test_changes_are_ranked_by_size(write):
    before = write({"a": 1000, "b": 1000, "a;c": 1000, "same": 5000, "gone": 400})
    after = write({"a": 1200, "b": 100, "a;c": 1600, "same": 5100, "new": 300})
    assert changes(before, after) == [
        ("b", -900), ("a;c", 600), ("gone", -400), ("new", 300), ("a", 200)]
    assert changes(before, after, "--min", 5) == [("b", -900), ("a;c", 600)]


def test_the_words(write):
    text = nacre("diff", write({"step;solve": [10**6] * 2}, 2),
                 write({"step;solve": [10**6, 1500000]}, 2)).stdout
    assert "Now the run takes 50% longer: 1.50 s, against 1.00 s." in text
    words = " ".join(text.split())
    assert "+0.50 s +25% 2.00 s 2.50 s solve from step, from main Waiting," in words
    assert "+0.50 s new 0 0.50 s MPI_Allreduce from main" in words


def test_great_growth_is_a_factor(write):
    text = nacre("diff", write({"a": 1000, "b": 1}), write({"a": 25000, "b": 5000})).stdout
    assert " x25 " in text and " >x999 " in text


def test_a_run_does_not_differ_from_itself(tmp_path):
    anchor = RandomProgram(3, 4, 2).run(100).write(tmp_path / "trace")
    text = nacre("diff", anchor, anchor, "--fail-above", 0, "--min", 0).stdout
    assert "takes as long" in text and "No change stands out" in text


@pytest.mark.parametrize("before, after", [
    ({"f.constprop.0": 900}, {"f.isra.2.part.1": 900}),
    ({"f": 900}, {"f [clone .cold]": 400, "f": 500}),
    ({"!$omp parallel @a.c:10;f": 900}, {"!$omp parallel @a.c:14;f": 900}),
    ({"f._omp_fn.0": 900}, {"f._omp_fn.3": 900}),
    ({"f;inlined": 600, "f": 300}, {"f": 900}),
    ({"f": 900}, {"f;one": 400, "f;two": 500}),
    ({"wrapper;inner;f": 900, "wrapper": 10}, {"f": 900, "": 10}),
    ({"old_name;f": 900}, {"new_name;f": 900}),
    ({"f;helper;g": 500, "f;g": 400}, {"f;g": 900})])
def test_a_rebuild_is_no_change(before, after, write):
    assert changes(write({**before, "z": 50}), write({**after, "z": 50})) == []


def test_a_change_shows_through_changed_inlining(write):
    before = write({"step;helper;f": 900, "step;g": 500})
    after = write({"step;f": 300, "step;g": 500})
    assert changes(before, after) == [("step;f", -600)]
    assert "as if inlined in the other run: tiny" in nacre(
        "diff", write({"f;tiny": 900}), write({"f": 900})).stdout


def test_small_changes_add_up_by_function_and_by_caller(write):
    def work(copy, each):
        return {**{f"f{n};copy": copy for n in range(20)}, **{f"io;g{n}": each for n in range(20)},
                "rest": 20000}
    found = compare(write(work(100, 100)), write(work(200, 150)))["changes"]
    assert [(change["function"], change["extent"], round(change["change"] / TICK))
            for change in found] == [("copy", "function", 2000), ("io", "subtree", 1000)]


@pytest.mark.parametrize("solve, scaling, loss, efficiency", [
    (200000, "strong", 6 * 100000, "75%"), (800000, "weak", 0, "100%")])
def test_scaling_loss(solve, scaling, loss, efficiency, write):
    before = write({"solve": 800000, "setup": 100000}, 2)
    after = write({"solve": solve, "setup": 100000}, 8)
    assert compare(before, after)["scaling"] == scaling
    assert changes(before, after) == [("setup", loss)] * (loss > 0)
    text = nacre("diff", before, after).stdout
    assert f"From 2 to 8 ranks, in {scaling} scaling (guessed" in text
    assert f"Scaling efficiency {efficiency}" in text


def test_the_kind_of_scaling_can_be_given(write):
    runs = write({"solve": 8000}, 2), write({"solve": 8000}, 4)
    assert changes(*runs, "--scaling", "strong") == [("solve", 16000)]
    assert changes(*runs, "--scaling", "weak") == []
    nacre("diff", *runs, "--scaling", "strong", "--fail-above", 50, status=1)
    nacre("diff", *runs, "--scaling", "weak", "--fail-above", 1)


def test_a_limit_for_continuous_integration(write):
    before, after = write({"a": 9980}), write({"a": 10980})
    result = nacre("diff", before, after, "--fail-above", "9.9%", status=1)
    assert result.stderr == "nacre: the run takes 10% longer, and --fail-above allows 9.9%\n"
    assert "What changed" in result.stdout
    nacre("diff", before, after, "--fail-above", 10)
    nacre("diff", after, before, "--fail-above", 0)


def test_other_metrics(write):
    before, after = write({"a": [100, 300]}, 2), write({"a": [100, 900], ";a": 0}, 2)
    assert changes(before, after, "--metric", "delay_n2n") == [("a", 600)]
    [change] = compare(before, after, "--metric", "visits")["changes"]
    assert (change["function"], change["before"], change["after"]) == ("a", 2, 4)


def test_the_table_has_the_reports_values_and_names(write):
    before, after = write({"a\tb": 1000, "c": 500}), write({"a\tb": 3000, "c": 501})
    assert nacre("diff", before, after, "--tsv").stdout.splitlines()[:3] == [
        "callpath\tbefore\tafter\tchange\terror\tsignificant",
        "main;a\\tb\t0.001\t0.003\t0.002\t0\t1", "main;c\t0.0005\t0.000501\t1e-06\t0\t0"]


def test_the_page_holds_the_text_and_is_written_whole(write, tmp_path):
    runs = write({"</script>": 1000, "b": 10}), write({"</script>": 3000, "b": 10})
    nacre("diff", *runs, "--html", tmp_path / "page.html", "--fail-above", 5, status=1)
    page = (tmp_path / "page.html").read_text()
    data = json.loads(page.split('id="data">')[1].split("</script>")[0])
    assert data["comparison"]["verdict"] in nacre("diff", *runs).stdout
    assert "</script>" in data["strings"]
    assert data["metrics"][0]["name"] == "change"
    result = nacre("diff", *runs, "--html", tmp_path / "no" / "page.html", status=1)
    assert "cannot write" in result.stderr
    nacre("diff", runs[0], write({"c": 5}), "--html", tmp_path / "other.html", status=1)
    assert sorted(path.name for path in tmp_path.glob("*.html*")) == ["page.html"]


def test_workers_give_the_same(tmp_path):
    runs = [RandomProgram(seed, 3 + seed).run(60).write(tmp_path / str(seed)) for seed in (1, 2)]
    command = ["diff", *runs, "--fail-above", 0, "--scaling", "strong"]
    alone = nacre(*command, status=None)
    shared = run(*mpirun("mpich", 2), NACRE, *command, status=alone.returncode)
    assert alone.stdout in shared.stdout and shared.stdout.count("Before") == 1


def test_bad_input(write, tmp_path):
    one, other = write({"a": 100}), write({"b": 100})
    for arguments, words in (((one, other), "have nothing in common"),
                             ((one, tmp_path / "missing"), "missing"),
                             ((one, one, "--metric", "vists"), "the nearest is 'visits'")):
        result = nacre("diff", *arguments, status=1)
        assert words in result.stderr and not result.stdout


@pytest.mark.parametrize("arguments", [
    "", "a", "a b c", "a b --scaling good", "a b --fail-above x", "a b --tsv --json",
    "a b --no-source"])
def test_bad_usage(arguments):
    assert nacre("diff", *arguments.split(), status=2).stderr.startswith("nacre: ")
