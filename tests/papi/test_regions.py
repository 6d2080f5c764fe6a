"""The high-level calls and their JSON, and threads under ThreadSanitizer."""

import json
import os
import random

import pytest

from support import BUILD, run

COUNT, LEVEL, REAL = "sde:::work::count", "sde:::work::level", "sde:::work::real"
EINVAL, ENOEVNT, EMISC = -1, -7, -14


def obey(folder, *words, events=COUNT, **env):
    return run(BUILD / "tests" / "papi" / "papi_regions", *words, cwd=folder,
               env={"PAPI_EVENTS": events, **env}, errors="replace")


def results(process):
    return [int(line) for line in process.stdout.split()]


def documents(folder):
    return [json.loads(path.read_text("utf-8"))
            for path in sorted((folder / "papi_hl_output").iterdir())]


def regions(folder):
    document, = documents(folder)
    return list(document["threads"]["0"]["regions"].values())


def test_the_file_has_papis_shape(tmp_path):
    process = obey(tmp_path, "+1", "(outer", "+2", "(inner", "+4", ")inner", "?outer", "+8",
                   ")outer", events=f"{COUNT}, {LEVEL}=instant,{REAL}=delta\r", PMI_RANK="3")
    assert not any(results(process)) and not process.stderr
    document = json.loads((tmp_path / "papi_hl_output" / "rank_000003.json").read_text())
    assert list(document) == ["papi_version", "cpu_info", "max_cpu_rate_mhz", "min_cpu_rate_mhz",
                              "event_definitions", "threads"]
    assert document["event_definitions"][LEVEL] == {"component": "sde", "type": "instant"}
    outer, inner = (document["threads"]["0"]["regions"][number] for number in "01")
    assert 0 < int(inner.pop("real_time_nsec")) < int(outer["real_time_nsec"]["read_1"])
    assert int(inner.pop("cycles")) > 0
    assert inner == {"name": "inner", "parent_region_id": "0", COUNT: "4", LEVEL: "1007", REAL: "1"}
    assert outer["parent_region_id"] == "-1"
    assert outer[COUNT] == {"region_value": "14", "read_1": "6"}
    assert outer[REAL] == {"region_value": "3.5", "read_1": "1.5"}


def test_any_name_stays_text(tmp_path):
    chance = random.Random(1)
    names = ['say "hi"', "back\\slash\\", "new\nline\t\x01", "", "%s%n", "é日本😀", "x" * 5000]
    names += ["".join(chance.choices('"\\/{}:,\x1f\x7fé😀 a', k=9)) for _ in range(100)]
    malformed = [b"caf\xe9", b"\xc0\x80", b"\xed\xa0\x80", b"\xf0\x9f", b"\x80\xff"]
    words = names + [os.fsdecode(name) for name in malformed]
    obey(tmp_path, *(verb + word for word in words for verb in "()"))
    expected = names + [name.decode("latin-1") for name in malformed]
    assert [region["name"] for region in regions(tmp_path)] == expected


def test_regions_nest_to_any_depth(tmp_path):
    obey(tmp_path, *["(r", "+1"] * 100, *[")r"] * 100)
    assert [(int(region["parent_region_id"]), int(region[COUNT]))
            for region in regions(tmp_path)] == [(i - 1, 100 - i) for i in range(100)]


def test_a_mistake_costs_only_its_own_region(tmp_path):
    process = obey(tmp_path, ")early", ".", "(open", "(good", "+5", ")open", "?none", ")good")
    assert results(process) == [EMISC, ENOEVNT, 0, 0, 0, EINVAL, EINVAL, 0]
    assert '"open" has not ended' in process.stderr
    assert [(region["name"], region[COUNT]) for region in regions(tmp_path)] == [("good", "5")]


def test_an_open_region_keeps_its_count_over_a_stop(tmp_path):
    obey(tmp_path, "(first", "+1", ")first", "(outer", "+2", ".", "+100", "(inner", "+4", ")inner",
         ")outer")
    assert [region[COUNT] for region in regions(tmp_path)] == ["1", "6", "4"]


def test_an_event_that_is_left_out_is_named(tmp_path):
    process = obey(tmp_path, "(r", ")r", events=f"misspelt,{COUNT},{COUNT}")
    assert "will not count misspelt" in process.stderr
    assert list(documents(tmp_path)[0]["event_definitions"]) == [COUNT]


def test_an_event_may_come_inside_a_region_and_is_named_if_it_never_does(tmp_path):
    late, never = "sde:::work::late", "sde:::work::never"
    process = obey(tmp_path, "(a", "rlate", "+2", ")a", "(b", "+4", ")b", events=f"{late},{never}")
    assert [(region[late], region[never]) for region in regions(tmp_path)] == [
        ("0.5", "0"), ("1", "0")]
    assert never in process.stderr and late not in process.stderr


def test_a_child_reports_its_own_regions(tmp_path):
    obey(tmp_path, "(before", ")before", "f", "(after", "+3", ")after", PMI_RANK="0")
    assert [[(region["name"], region[COUNT])
             for region in document["threads"]["0"]["regions"].values()]
            for document in documents(tmp_path)] == [[("after", "3")],
                                                     [("before", "0"), ("after", "3")]]


def test_an_earlier_run_is_moved_aside(tmp_path):
    for name in "first", "second":
        process = obey(tmp_path, "(" + name, ")" + name, PAPI_OUTPUT_DIRECTORY="a/b",
                       PAPI_REPORT="1", events="")
    assert [region["name"] for region in regions(tmp_path / "a" / "b")] == ["second"]
    earlier, = (tmp_path / "a" / "b").glob("papi_hl_output-*/*.json")
    assert '"first"' in earlier.read_text()
    assert json.loads(process.stdout.split("Output:")[1]) == documents(tmp_path / "a" / "b")[0]


def test_a_file_that_cannot_be_written_is_reported(tmp_path):
    (tmp_path / "papi_hl_output").touch()
    assert "cannot write" in obey(tmp_path, "(r", ")r").stderr


def test_threads_do_not_race(tmp_path):
    # ThreadSanitizer cannot cope with the widest randomisation of addresses.
    fixed = ["setarch", "-R"] if run("setarch", "-R", "true", status=None).returncode == 0 else []
    process = run(*fixed, BUILD / "tests" / "papi" / "papi_threads", cwd=tmp_path, status=None)
    if "unexpected memory mapping" in process.stderr:
        pytest.skip("ThreadSanitizer does not run on this kernel")
    assert (process.returncode, process.stderr) == (0, "")
    assert [len(thread["regions"]) for thread in documents(tmp_path)[0]["threads"].values()] == [
        50] * 4
