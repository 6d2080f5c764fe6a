"""Includes between the folders of src/ point one way, as docs/architecture.md says."""

import graphlib
import re

from support import ROOT

SOURCES = ROOT / "src"

# A folder may include those listed for it, and whatever they may.
BELOW = {
    "cli": ["report", "team"],
    "report": ["analysis"],
    "analysis": ["trace"],
    "team": ["trace"],
    "library": ["trace"],
    "trace": ["loops", "launch"],
    "loops": ["symbols"],
    "symbols": ["format"],

    "adapters": ["record"],
    "record": ["agents", "unwind", "launch"],
    "agents": ["format"],
    "unwind": ["format"],
    "courier": ["format"],
    "papi": ["counters"],

    "launch": ["counters"],
    "counters": ["sde"],
    "sde": ["format"],
    "format": ["base"],
    "base": [],
}

# These run in the measured process, where the command's heap and threads do not exist.
PRELOADED = {"adapters", "record", "agents", "unwind", "launch"}


def allowed(folder):
    return {folder}.union(*map(allowed, BELOW[folder]))


def includes():
    """Each file with its own folder, and a folder that it includes from."""
    for path in SOURCES.rglob("*"):
        if path.suffix in (".c", ".h", ".def", ".S"):
            name = path.relative_to(SOURCES)
            for folder in re.findall(r'(?m)^\s*#\s*include\s*"([^"/]+)/', path.read_text()):
                yield str(name), name.parts[0], folder


def test_every_folder_has_a_place_and_none_is_above_itself():
    assert set(BELOW) == {path.name for path in SOURCES.iterdir() if path.is_dir()}
    graphlib.TopologicalSorter(BELOW).prepare()


def test_a_folder_includes_only_what_is_below_it():
    found = list(includes())
    assert ("cli/report.c", "cli", "report") in found
    assert [(name, folder) for name, own, folder in found
            if folder not in allowed(own) | {"nacre"}
            or (folder == "base" and own in PRELOADED)] == []
