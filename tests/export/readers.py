"""Reads what `nacre export` writes, with other people's programs where those can be had."""

import collections
import os
import pathlib
import shutil
import subprocess

import pytest

ODD_NAMES = ["semi;colon", "new\nline", "ends in 12", "<a href=\"&\">", "naïve 🐚", "back\\slash"]


def by_key(rows, metric=None):
    return {tuple(row[:4]): row.value for row in rows if metric in (None, row.metric)}


def close_to(values, least=1e-9):
    """The table has nine digits."""
    return pytest.approx(values, rel=1e-7, abs=least)


def installed(path):
    if not (os.path.exists(path) or shutil.which(path)):
        pytest.skip(f"{path} is not installed")
    return pathlib.Path(path)


def named_by(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name {what}")
    return pathlib.Path(os.environ[variable])


def decode(schema, message, data):
    """Has protoc read a message. Each field is a list of its values."""
    text = subprocess.run([installed("protoc"), "-I", schema.parent, f"--decode={message}", schema],
                          input=data, capture_output=True, check=True).stdout.decode()
    stack = [collections.defaultdict(list)]
    for line in map(str.strip, text.splitlines()):
        name, _, value = line.partition(": ")
        assert not name[0].isdigit(), f"the schema has no field {line}"
        if line == "}":
            stack.pop()
        elif not value:
            stack.append(collections.defaultdict(list))
            stack[-2][line[:-2]].append(stack[-1])
        elif value[0] == '"':
            stack[-1][name].append(
                value[1:-1].encode().decode("unicode_escape").encode("latin-1").decode())
        else:
            stack[-1][name].append(int(value) if value.lstrip("-").isdigit() else value)
    return stack[0]


def one(message, field):
    """A field that is not there is 0."""
    [value] = message[field] or [0]
    return value
