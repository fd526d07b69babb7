"""However a command fails, the user gets one message and the documented status."""

import errno
import json
import os
import re
import subprocess
import sys

import pytest

from vizpar.cli.commands import costs
from vizpar.cli.main import main
from vizpar.cli.output import print_json
from vizpar.support.errors import InputError

OVER_A_LIMIT = {
    "train xor --hidden 100001": "100,000",
    "train xor --hidden 9000,9000": "50,000,000",
    "train xor --hidden " + ",".join("1" * 101): "100",
    "train xor --hidden 3000 --rule lm": "8,000",
    "train made-up --shape 999999999,9999,1": "250,000,000",
    "train made-up --shape 10,10001,1": "10,000",
    "train labels --target 1 --window 1001": "1,?000",
    "train xor --machine mp1 --grid 129": "128",
    "train digits --machine mp1 --grid 4 --hidden 9000": "16 KB",
    "train xor --machine quadrics --mesh 99,99,99": "2,048",
    "train xor --machine quadrics --mesh 8,8,32 --hidden 90000": "512 MB",
    "train xor --machine cluster --nodes 257": "256",
    "train xor --machine cluster --nodes 256 --hidden 1000,1000": "512 MB",
    "train xor --machine fpga --hidden 2048": "2,048",
    "scale --patterns 9999999999999": "1,000,000,000,000",
    "data huge": "2048 MB",
    "data wide": "20,000",
    "data labels --target 2 --task classes": "1,?000",
    "run huge": "1 MB",
    "predict huge wide": "1024 MB",
}
UNDER_A_MEMORY_CAP = """
import resource, sys
from vizpar.cli.main import main
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for command in sys.argv[1:]:
    print(main(command.split()), file=sys.stderr)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_limits_refuse_before_they_take_memory(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**31 + 1)
    (tmp_path / "wide").write_text(("1," * 20_000 + "1\n") * 2)
    (tmp_path / "labels").write_text("".join(f"{n % 7},c{n // 2}\n" for n in range(2002)))
    threads = dict.fromkeys(
        ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), "1"
    )  # Each has a stack.
    command = [sys.executable, "-c", UNDER_A_MEMORY_CAP, *OVER_A_LIMIT]
    said = subprocess.run(command, cwd=tmp_path, env=os.environ | threads, capture_output=True)
    lines = said.stderr.decode().splitlines()
    assert lines[1::2] == ["2"] * len(OVER_A_LIMIT), lines
    for message, limit in zip(lines[::2], OVER_A_LIMIT.values(), strict=True):
        assert re.search(limit, message)


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (MemoryError(), 1, "not enough memory"),
        (OSError(errno.ENOSPC, "No space left on device"), 2, "No space left"),
        (KeyError("planted"), 1, "KeyError: 'planted'"),
        (InputError("A name with \x1b[2J in it."), 2, "with \\x1b[2J in"),
    ],
)
def test_any_error_is_one_message(monkeypatch, capsys, error, status, words):
    def fail(_):
        raise error

    monkeypatch.setattr(costs, "run", fail)
    assert main(["costs"]) == status
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message


@pytest.mark.parametrize(
    "command",
    [
        "train xor --save " + "x" * 300,
        "x" * 300,
        "export --out nowhere/picture.png",
        "export ring.vizrun --out picture.png",
        "scale xor --compare machines --rule quick",
        "scale xor --compare machines --link string",
    ],
    ids=lambda command: command[:40],
)
def test_unusable_options(capsys, command):
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert not printed.out and len(printed.err.splitlines()) == 1


def test_a_terminal_with_only_ascii():
    command = [sys.executable, "-m", "vizpar", "data"]
    said = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert b"8\\xd78 pictures" in said


def test_json_holds_a_file_name_that_is_not_utf8(capsys):
    print_json({"saved": "caf\udce9"})
    assert json.loads(capsys.readouterr().out) == {"saved": "caf\\udce9"}
