"""Marks this folder as pytest's root, so that every test can import `support`."""

import pytest

pytest.register_assert_rewrite("support")
