"""Runs formulas.mjs, for longer with NACRE_LONG=1."""

import shutil

import pytest

from support import LONG, TESTS, run


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_a_formula_gives_its_value_or_a_plain_refusal():
    run("node", TESTS / "fuzz" / "formulas.mjs", 200000 if LONG else 2000)
