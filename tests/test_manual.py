"""Runs the examples on every page of the manual, in order, and follows its links.

A block's label says what it is: sh, python, toml (a lesson), c or mpl (MPL), or tao.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.data.forms import NAMES, as_text, clean_rows
from vizpar.cli.main import main, parse
from vizpar.document.lessons import load_lesson
from vizpar.document.saved import set_up
from vizpar.machines import calibrated
from vizpar.machines.calibrated import Calibration
from vizpar.support.resources import manual_folder, resource

ROOT = manual_folder().parent
PAGES = [ROOT / "README.md", *sorted(manual_folder().glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^(mpiexec -n \d+ )?(?:\.venv/bin/)?vizpar\b(.*)", re.M)
on_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """With the files that the examples take the reader to have."""
    monkeypatch.chdir(tmp_path)
    for name in ("trees.csv", "my.csv", "new.csv"):
        Path(name).write_text(as_text([NAMES, *clean_rows()]), "utf-8")
    shutil.copytree(resource(), "resources")
    shutil.copy(resource("programs", "simd_bp.mpl"), "mine.mpl")
    Path("handed-in").mkdir()
    shutil.copy(resource("programs", "lab_bug_1.mpl"), "handed-in")
    calibrated.save(Calibration(1e-6, 1e9, 1e10, (1,) * 6, (1,) * 7))


def run_commands(block):
    for launcher, line in COMMAND.findall(block.replace("\\\n", "")):
        words = shlex.split(line, comments=True)
        command = parse(words).command
        if command == "export":  # It needs a Qt application of its own.
            subprocess.run([sys.executable, "-m", "vizpar", *words], check=True)
        elif not launcher and command not in ("open", "calibrate"):  # Those have their own tests.
            assert main(words) == ("lab_bug" in line and command == "check"), line


@on_each_page
def test_the_examples_run(page, readers_folder):
    names = {}
    for label, block in BLOCK.findall(page.read_text("utf-8")):
        if label == "sh":
            run_commands(block)
        elif label == "python":
            exec(compile(block, page.name, "exec"), names)
        elif label in ("c", "mpl", "tao"):
            program = Path("mine.tao" if label == "tao" else "mine.mpl")
            program.write_text(block, "utf-8")
            assert main(["run", str(program)]) == 0, block
        elif label == "toml":
            Path("mine.toml").write_text(block, "utf-8")
            assert all(map(set_up, load_lesson(Path("mine.toml")).scenes))


@on_each_page
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "command",
    [
        "data xor",
        "train xor",
        "predict xor.json xor.csv",
        "run resources/programs/if_else.mpl",
        "check mine.mpl --data xor --grid 4",
        "layout --hidden 1 --patterns 1",
        "costs",
        "scale --values 1",
    ],
)
def test_the_json_keys_are_those_listed(command, readers_folder, capsys):
    Path("xor.csv").write_text("0,1\n1,1\n")
    main(["train", "xor", "--save", "xor.json"])
    capsys.readouterr()
    assert main([*command.split(), "--json"]) == 0
    listed = (manual_folder() / "commands.md").read_text("utf-8").partition("## JSON")[2]
    row = re.search(rf"^\| `{command.split()[0]}.*?` \|(.*)", listed, re.M)[1]
    assert set(json.loads(capsys.readouterr().out)) == set(re.findall(r"`(\w+)`", row))
