"""Builds the programs of this folder, and reads their runs."""

import functools
import json
import pathlib

from support import nacre, table

PROGRAMS = pathlib.Path(__file__).resolve().parent / "programs"


class Recorded:
    """A run of a command in a folder."""

    def __init__(self, folder, *command, **options):
        self.folder = folder
        self.run = folder / "run"
        self.output = nacre("record", "-o", self.run, *command, cwd=folder, **options).stdout

    @functools.cached_property
    def rows(self):
        return table(self.run)

    @functools.cached_property
    def report(self):
        return json.loads(nacre("report", self.run, "--json").stdout)

    @functools.cached_property
    def summary(self):
        return nacre("report", self.run).stdout

    @functools.cached_property
    def events(self):
        """Each is its time, rank, thread, kind and details."""
        return [line.split("\t") for line in nacre("dump", self.run).stdout.splitlines()[1:]]

    @property
    def files(self):
        """Bytes read and written, by name within the folder."""
        return {file["name"].replace(f"{self.folder}/", ""):
                (file["bytes_read"], file["bytes_written"]) for file in self.report["files"]}

    def share(self, use):
        return self.report["time"][use] / sum(self.report["time"].values())
