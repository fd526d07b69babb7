"""What commands print to pipes and terminals, on any system."""

import errno
import io
import json
import os
import subprocess
import sys

import pytest

from vizpar.cli.commands import costs
from vizpar.cli.main import main
from vizpar.cli.output import table_lines


def test_redirected_output_is_utf8_whatever_the_code_page(monkeypatch):
    streams = {name: io.TextIOWrapper(io.BytesIO(), "cp1252") for name in ("stdout", "stderr")}
    for name, stream in streams.items():
        monkeypatch.setattr(sys, name, stream)
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(costs, "run", lambda _: [s.write("Łódź") for s in streams.values()])
    main(["costs"])
    for stream in streams.values():
        stream.flush()
        assert stream.buffer.getvalue() == "Łódź".encode()


@pytest.mark.parametrize(
    ("system", "error", "status"),
    [
        ("linux", OSError(errno.EPIPE, "Broken pipe"), 0),
        ("win32", OSError(errno.EINVAL, "Invalid argument"), 0),
        ("win32", OSError(errno.EINVAL, "Invalid argument", "what?.csv"), 2),
        ("linux", OSError(errno.EINVAL, "Invalid argument"), 2),
    ],
)
def test_a_closed_pipe_is_no_error(monkeypatch, capsys, system, error, status):
    def fail(_):
        monkeypatch.setattr(sys, "platform", system)
        raise error

    monkeypatch.setattr(costs, "run", fail)
    assert main(["costs"]) == status
    assert bool(capsys.readouterr().err) == bool(status)


def test_json_on_a_terminal_has_no_colour_codes():
    """Open MPI gives each rank a terminal, and passes on whatever is written to it."""
    reader, terminal = pytest.importorskip("pty").openpty()
    program = (
        "from vizpar.cli.main import main; main(['costs', '--json'])\n"
        "from numba.core.errors import NumbaError; NumbaError('as in any compilation')"
    )
    environment = {k: v for k, v in os.environ.items() if "HIGHLIGHTING" not in k}
    subprocess.run([sys.executable, "-c", program], stdout=terminal, env=environment, check=True)
    assert json.loads(os.read(reader, 2**16)).keys() == {"clock_seconds", "rows"}
    os.close(reader)
    os.close(terminal)


def test_columns_line_up_with_wide_letters():
    rows = [("東京", "1", "a"), ("Köln am", "200", "")]
    assert table_lines(rows, "<>") == ["東京       1  a", "Köln am  200"]


@pytest.mark.parametrize(
    ("words", "shown", "unneeded"),
    [
        (["--help"], "Train a network", "numpy"),
        (["data"], "digits7", "vizpar.machines"),
        (["predict", "--help"], "--separator", "vizpar.machines"),
    ],
)
def test_a_command_imports_only_what_it_needs(words, shown, unneeded):
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
        f"from vizpar.cli.main import main; main({words})"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert shown in printed and "vizpar.cli.main" in printed and unneeded not in printed
