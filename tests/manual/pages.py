"""Reads the manual's Markdown: its pages, their blocks of code, and their prose."""

import collections
import re

from support import ROOT

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

Block = collections.namedtuple("Block", "language text")


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    return [Block(*found) for found in FENCED.findall(read(page))]


def prose(page):
    return FENCED.sub("", read(page))


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors(page):
    """Those that GitHub gives the headings."""
    titles = re.findall(r"^#+ (.*)", re.sub(r"\]\([^)]*\)", "", prose(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
