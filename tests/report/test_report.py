"""The report's forms and its refusals, on a trace whose times are known."""

import json
import os
import re

import pytest

from support import NACRE, nacre, run, table, total
from tracing import TICK, WORLD, Trace

ODD_NAME = 'a;b\tc\nd\\e"f\x1b[31m</script>é'


@pytest.fixture(scope="module", name="anchor")
def two_ranks(tmp_path_factory):
    trace = Trace(2).start()
    for rank in trace:
        with rank.inside("solve"):
            rank.work("kernel", 3000)
            with rank.inside("solve"):
                rank.work("kernel", 1000)
        rank.work(ODD_NAME, 500).work("tiny", 1)
    with trace[1].inside("adapt"):
        trace[1].work("refine", 2000)
    trace[1].send(0, until=6512)
    with trace[0].inside("exchange"):
        trace[0].receive(1, until=6512)
    return trace.finish().write(tmp_path_factory.mktemp("report") / "trace")


def test_the_summary_names_cause_and_victim(anchor):
    text = nacre("report", anchor).stdout
    assert "2 ranks, 6.5 ms" in text
    assert re.search(r"Computing 84% +Waiting 15%", text)
    assert re.search(r"2\.0 ms +refine +on rank 1\n +called from adapt\n +keeps rank 0 waiting "
                     r"for a late sender in MPI_Recv, from exchange\n", text)
    assert re.search(r"kernel +61% +61%", text)


def entries(text):
    """The lines of a tree as (first value, depth, name)."""
    found = re.findall(r"^ *([\d.]+ [mu]?s) +[\d.]+%(?: .{13})?  ( *)(\S.*)$", text, re.M)
    return [(value, len(indent) // 2, name) for value, indent, name in found]


def test_top_down_lists_the_heaviest_callees_first(anchor):
    assert entries(nacre("report", anchor, "--top-down").stdout)[:5] == [
        ("13 ms", 0, "main"), ("8.0 ms", 1, "solve"), ("6.0 ms", 2, "kernel"),
        ("2.0 ms", 2, "solve"), ("2.0 ms", 3, "kernel")]


def test_bottom_up_splits_a_function_by_its_callers(anchor):
    text = nacre("report", anchor, "--bottom-up").stdout
    assert re.search(r"8\.0 ms .*%  kernel\n +8\.0 ms .*%    from solve\n +6\.0 ms .*%      from "
                     r"main\n +2\.0 ms .*%      from solve\n", text)


def test_flat_counts_a_recursive_function_once(anchor):
    text = nacre("report", anchor, "--flat").stdout
    assert re.search(r"8\.0 ms +61\.3% +8\.0 ms  kernel\n", text)
    assert re.search(r" 0 +0\.0% +8\.0 ms  solve\n", text)


def test_small_entries_are_left_out_until_asked_for(anchor):
    assert "tiny" not in nacre("report", anchor, "--flat").stdout
    assert "tiny" in nacre("report", anchor, "--flat", "--min", "0").stdout


def test_a_tree_shows_any_metric_in_any_letter_case(anchor):
    text = nacre("report", anchor, "--metric", "Delay_LateSender").stdout
    assert [name for _, _, name in entries(text)] == ["main", "adapt", "refine"]


def test_a_table_can_be_flat_and_of_one_metric(anchor):
    rows = table(anchor, "--flat", "--metric", "time")
    assert {row.metric for row in rows} == {"time"}
    kernel = [row.value for row in rows if row.path == ("kernel",)]
    assert kernel == pytest.approx([4000 * TICK] * 2)


def test_json_holds_the_values_of_the_table(anchor):
    report = json.loads(nacre("report", anchor, "--json").stdout)

    def path(number):
        node = None if number is None else report["paths"][number]
        return (*path(node["parent"]), node["function"]) if node else ()

    assert table(anchor) == [(v["metric"], path(v["path"]), v["rank"], v["thread"], v["value"])
                             for v in report["values"]]
    assert [(f["function"], f["ranks"], f["seconds"]) for f in report["findings"]] == [
        ("refine", [1], pytest.approx(2000 * TICK))]


def test_names_stay_text(anchor):
    assert total(table(anchor), "time", ODD_NAME) == pytest.approx(1000 * TICK)
    for options in ([], ["--flat"], ["--top-down"], ["--bottom-up"]):
        assert 'a;b?c?d\\e"f?[31m</script>é' in nacre("report", anchor, *options).stdout


def test_dump_prints_an_event_a_line(anchor):
    lines = [line.split("\t") for line in nacre("dump", anchor).stdout.split("\n")[1:-1]]
    assert {len(line) for line in lines} == {5}
    assert ["0.006511000", "1", "0", "enter", "main;MPI_Send"] in lines
    assert [line[:2] for line in lines if line[3] == "receive"] == [["0.006512000", "0"]]


@pytest.mark.parametrize("options, status, cause", [
    (["--flat", "--top-down"], 2, "choose one"),
    (["--tsv", "--json"], 2, "choose one"),
    (["--frobnicate"], 2, "--frobnicate"),
    (["--metric"], 2, "needs a value"),
    (["--min", "lots"], 2, "lots"),
    (["another"], 2, "another"),
    (["--metric", "speed"], 1, "speed"),
])
def test_a_bad_request_gets_one_line(anchor, options, status, cause):
    result = nacre("report", anchor, *options, status=status)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


@pytest.mark.parametrize("command", ["report", "dump"])
def test_what_is_no_run_is_named(tmp_path, command):
    (tmp_path / "empty").mkdir()
    (tmp_path / "file").write_text("text")
    for name in ("empty", "file", "absent", "absent.otf2"):
        result = nacre(command, name, cwd=tmp_path, status=1)
        assert name in result.stderr and result.stderr.count("\n") == 1
    assert "no run" in nacre(command, cwd=tmp_path, status=1).stderr


def test_the_default_is_the_newest_run(tmp_path):
    for name, program in (("z", "true"), ("a", "env")):
        nacre("record", "-o", name, program, cwd=tmp_path)
        os.utime(tmp_path / name, (0, 1 + (name == "a")))
    assert nacre("report", cwd=tmp_path).stdout.startswith("env: 1 process")


def test_a_run_without_samples_says_so(tmp_path):
    assert "too short" in nacre("record", "-o", tmp_path / "run", "true").stderr
    assert "too short" in nacre("report", tmp_path / "run").stdout


def test_output_that_cannot_be_written_is_an_error(anchor):
    result = run("sh", "-c", '"$0" report "$1" --tsv >/dev/full', NACRE, anchor, status=1)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("words, wrong", [("report -tsv", "-tsv"), ("dump run -lines", "-lines"),
                                          ("stat -x true", "-x"), ("diff --what -lines", "--what")])
def test_a_wrong_option_is_named(words, wrong):
    assert f"nacre: {wrong} is not an option" in nacre(*words.split(), status=2).stderr


def test_time_in_the_file_calls_of_mpi_is_not_blamed_on_the_network(tmp_path):
    trace = Trace(2).start()
    for rank in trace:
        rank.work("solve", 1000).work("MPI_File_write_at_all", 3000)
    text = nacre("report", trace.finish().write(tmp_path / "trace")).stdout
    assert re.search(r"Communicating 0%.* I/O 7\d%", text) and "file I/O is costly" in text


@pytest.mark.parametrize("computing, is_noted", [(1000, True), (1, False)])
def test_a_large_message_stands_still_while_its_receiver_computes(computing, is_noted, tmp_path):
    trace, size = Trace(2).start(), 1 << 20
    trace[1].irecv(7).work("solve", computing)
    end = trace[1].now + 100
    trace[1].call("MPI_Wait", end, end=[("MpiIrecv", 0, WORLD, 0, size, 7)])
    trace[0].send(1, until=end, size=size)
    text = nacre("report", trace.finish().write(tmp_path / "trace")).stdout
    assert ("Large messages take rank 0" in text) == is_noted == ("chiefly in MPI_Send" in text)


def test_a_receiver_that_does_the_copying_is_no_sign_of_a_stall(tmp_path):
    trace, size = Trace(2).start(), 1 << 20
    trace[0].isend(1, 7, size=size).work("solve", 300)
    trace[0].call("MPI_Wait", trace[0].now + 1, end=[("MpiIsendComplete", 7)])
    trace[1].work("solve", 10).irecv(7)
    trace[1].call("MPI_Wait", 300, end=[("MpiIrecv", 0, WORLD, 0, size, 7)])
    assert "Large messages" not in nacre("report", trace.finish().write(tmp_path / "trace")).stdout
