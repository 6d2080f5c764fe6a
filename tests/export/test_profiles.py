"""Folded stacks, pprof and Cube hold the values of the table."""

import collections
import gzip
import html
import re
import struct
import tarfile
from xml.etree import ElementTree

import pytest

from readers import ODD_NAMES, by_key, close_to, decode, installed, named_by, one
from support import TESTS, nacre, run, table, total
from tracing import TICK

PPROF_SCHEMA = "/usr/share/gocode/src/github.com/google/pprof/proto/profile.proto"
FLAME_GRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
PRINTABLE = [name.replace("\n", " ") for name in ODD_NAMES]


@pytest.mark.parametrize("metric, scale, options", [
    ("time", 1e6, []), ("visits", 1, ["--lines"]), ("critical_path", 1e6, ["--from", "0.0001"])])
def test_folded_stacks_sum_a_metric_over_locations(export, source, metric, scale, options):
    expected = collections.Counter()
    for row in table(source, "--metric", metric, *options):
        expected[";".join(row.path)] += row.value * scale
    lines = export("folded", source, "--metric", metric, *options).read_text().splitlines()
    found = {path: int(count) for path, count in (line.rsplit(" ", 1) for line in lines)}
    assert found and len(found) == len(lines) and found.keys() <= expected.keys()
    assert {path: found.get(path, 0) for path in expected} == close_to(expected, 0.501)


def test_a_flame_graph_has_one_frame_for_each_odd_name(export, odd):
    graph = run("perl", installed(FLAME_GRAPH), export("folded", odd))
    assert graph.stderr == ""
    frames = re.findall(r"<title>(.*) \((\d+) samples", html.unescape(graph.stdout))
    each = str(round(100 * TICK * 1e6))
    # flamegraph.pl turns angle brackets into round ones.
    assert sorted(name for name, count in frames if count == each) == sorted(
        ["semi:colon", "new line", "ends in_12", '(a href="&")', *ODD_NAMES[4:]])


def read_pprof(path):
    """Returns the values as in the table, and each location's (function, file, line) list."""
    profile = decode(installed(PPROF_SCHEMA), "perftools.profiles.Profile",
                     gzip.decompress(path.read_bytes()))
    texts = profile["string_table"]
    functions = {one(function, "id"): (texts[one(function, "name")],
                                       texts[one(function, "filename")])
                 for function in profile["function"]}
    locations = {one(location, "id"): [(*functions[one(line, "function_id")], one(line, "line"))
                                       for line in location["line"]]
                 for location in profile["location"]}
    values = collections.Counter()
    for sample in profile["sample"]:
        labels = {texts[one(label, "key")]: int(texts[one(label, "str")])
                  for label in sample["label"]}
        frames = [line[0] for place in sample["location_id"] for line in locations[place]]
        for kind, value in zip(profile["sample_type"], sample["value"], strict=True):
            if value:
                values[texts[one(kind, "type")], tuple(frames[::-1]), labels["rank"],
                       labels["thread"]] += value / (
                    1e9 if texts[one(kind, "unit")] == "nanoseconds" else 1)
    return values, list(locations.values())


def test_pprof_has_every_metric_by_rank_and_thread(export, source):
    values, _ = read_pprof(export("pprof", source))
    expected = by_key(table(source))
    assert values.keys() <= expected.keys()
    assert {key: values[key] for key in expected} == close_to(expected, 1e-8)


def test_pprof_has_inlined_frames_and_their_lines(export, recorded):
    values, locations = read_pprof(export("pprof", recorded, "--metric", "samples"))
    assert {key[0] for key in values} == {"samples"}
    file = TESTS / "export" / "threads.c"
    lines = file.read_text().splitlines()
    hot, call = (next(number for number, line in enumerate(lines, 1) if words in line)
                 for words in ("the hot line", "inner();"))
    assert [("inner", str(file), hot), ("outer", str(file), call)] in locations


def test_pprof_itself_reads_it(export, recorded):
    top = run(named_by("NACRE_PPROF", "pprof"), "-top", "-sample_index=samples",
              "-tagfocus=thread=^1$", export("pprof", recorded))
    assert top.stderr == ""
    assert float(re.search(r"(\d+) .* inner \(inline\)", top.stdout)[1]) == sum(
        row.value for row in table(recorded)
        if (row.metric, row.thread, row.path[-1]) == ("samples", 1, "inner"))


def read_cube(path):
    """Returns the values as in the table, and the anchor."""
    with tarfile.open(path) as archive:
        members = {member.name: archive.extractfile(member).read() for member in archive}
    anchor = ElementTree.fromstring(members["anchor.xml"])
    names = {region.get("id"): region.findtext("name") for region in anchor.iter("region")}

    def walk(parent, above):
        for node in parent.findall("cnode"):
            yield above + (names[node.get("calleeId")],)
            yield from walk(node, above + (names[node.get("calleeId")],))

    paths = [path[path[0] == "[all]":] for path in walk(anchor.find("program"), ())]
    assert len(anchor.findall("program/cnode")) == 1
    places = [(int(group.findtext("rank")), int(location.findtext("rank")))
              for group in anchor.iter("locationgroup") for location in group.iter("location")]
    values = {}
    for metric in anchor.iter("metric"):
        index, data = (members[f"{metric.get('id')}.{kind}"] for kind in ("index", "data"))
        numbers = struct.iter_unpack("<d", data[len("CUBEX.DATA"):])
        for [node] in struct.iter_unpack("<I", index[len("CUBEX.INDEX") + 11:]):
            values.update({(metric.findtext("disp_name"), paths[node], *place): value
                           for place, [value] in zip(places, numbers) if value})
    return values, anchor


@pytest.mark.parametrize("options", [[], ["--lines"], ["--loops"]])
def test_cube_has_the_whole_table(export, source, options):
    values, _ = read_cube(export("cube", source, *options))
    assert values == close_to(by_key(table(source, *options)))


def test_cubes_metrics_are_described_and_hold_their_children(export, traced):
    anchor, rows = read_cube(export("cube", traced))[1], table(traced)
    meanings = dict(line.split(None, 1)
                    for line in nacre("report", "--metric", "list").stdout.splitlines())
    for metric in anchor.iter("metric"):
        name = metric.findtext("uniq_name")
        assert metric.findtext("descr") == meanings[name]
        assert total(rows, name) + 1e-9 >= sum(total(rows, child.findtext("uniq_name"))
                                               for child in metric.findall("metric"))
    assert anchor.find("metrics/metric[uniq_name='time']/metric[uniq_name='mpi_latesender']")


def test_pycubexr_reads_it(export, source, monkeypatch):
    monkeypatch.syspath_prepend(named_by("NACRE_PYCUBEXR", "the folder that holds pycubexr"))
    values = {}
    with pytest.importorskip("pycubexr").CubexParser(str(export("cube", source))) as cube:
        for metric in cube.all_metrics():
            found = cube.get_metric_values(metric)
            values[metric.display_name] = sum(sum(found.cnode_values(node))
                                              for node in cube.all_cnodes())
    rows = table(source)
    assert values == close_to({row.metric: total(rows, row.metric) for row in rows})


@pytest.mark.parametrize("format_name, read", [("pprof", read_pprof), ("cube", read_cube)])
def test_names_stay_text(export, odd, format_name, read):
    values = read(export(format_name, odd))[0]
    assert {key[1][-1] for key in values} == {"main", *PRINTABLE}
