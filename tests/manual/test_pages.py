"""What the manual names exists, and it leaves out no page, metric or folder."""

import re

from pages import PAGES, README, anchors, blocks, links, prose, read
from support import ROOT, nacre


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for link in links(page):
            if link.startswith("https://"):
                continue
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in links(README)}
    assert set((ROOT / "docs").glob("*.md")) - listed == set()


def test_every_path_of_the_source_exists():
    path = r"\b(?<!/)(?:src|tests|bench|examples|scripts|packaging|viewer)/[\w./-]*\w"
    assert not [f"{page.name}: {name}" for page in PAGES for name in re.findall(path, read(page))
                if not (ROOT / name).exists()]


def test_every_option_is_one_that_its_command_has():
    commands = re.findall(r"^  ([a-z]+)  +\w", nacre("--help").stdout, re.MULTILINE)
    options = {command: re.findall(r"--[\w-]+", nacre(command, "--help").stdout) + ["--help"]
               for command in commands}
    unknown = []
    for page in PAGES:
        code = re.findall(r"`([^`]*)`", prose(page))
        code += [line for block in blocks(page) for line in block.text.splitlines()]
        for command, rest in re.findall(rf"\bnacre ({'|'.join(commands)})\b([^#\n]*)",
                                        "\n".join(code)):
            own = re.split(r"mpirun|mpiexec|srun|\./| \| [a-z]", rest)[0]
            unknown += [f"{page.name}: {command} {option}"
                        for option in re.findall(r"--[\w-]+", own)
                        if option not in options[command]]
    assert len(commands) >= 8 and not unknown


def test_every_metric_is_explained_once_and_no_other():
    defined = re.findall(r'^METRIC\(\w+, "(\w+)"', read(ROOT / "src/analysis/metrics.def"),
                         re.MULTILINE)
    section = prose(ROOT / "docs/reports.md").split("\n## Metrics\n")[1]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| `")]
    explained = [name for row in rows for name in re.findall(r"`(\w+)`", row[0])]
    assert sorted(explained) == sorted(defined)
    # Delay costs share one cause and remedy, which stand above their table.
    assert not [row for row in rows if len(row) != (2 if "`delay_" in row[0] else 4)
                or not all(cell.strip() for cell in row)]


def test_the_architecture_has_each_folder_once():
    listed = re.findall(r"^\| `src/(\w+)` \|", prose(ROOT / "docs/architecture.md"), re.MULTILINE)
    assert sorted(listed) == sorted(folder.name for folder in (ROOT / "src").iterdir()
                                    if folder.is_dir())
