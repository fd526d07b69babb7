import csv
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from tests.data.forms import NAMES, as_text, clean_rows, save
from vizpar.cli.main import main
from vizpar.learn.trainer import Trainer
from vizpar.training.model import load_model

ROWS = clean_rows(90)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, as_text([["id", *NAMES], *([n, *row] for n, row in enumerate(ROWS))]))

    def run(command, status=0):
        assert main(command.split()) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in command else printed

    return run


def test_data_shows_the_reading(run):
    shown = run("data table.csv --json")
    assert [
        shown[key] for key in ("rows", "inputs", "targets", "ignored", "classes", "missing")
    ] == [*(90, NAMES[:3], ["kind"], ["id"], ["ash", "elm", "oak"], 0)]
    assert run("data table.csv --target 2 --ignore kind --json")["classes"] is None
    assert "ignored: an identifier" in run("data table.csv").out
    assert "sunspots" in run("data").out
    assert run("data landsat --json")["rows"] == 6435


def test_data_loads_neither_qt_nor_numba(run):
    program = (
        "import sys; from vizpar.cli.main import main; main(['data', 'table.csv']);"
        "print({'numba', 'PyQt6'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip().endswith(b"set()")


def test_a_cell_cannot_send_codes_to_the_terminal(run, tmp_path):
    save(tmp_path, "a,\x1b[2Jb\n1,x\x1b[31m\n2,y\n3,y\n" + "4,y\n" * 99)
    assert "\x1b" not in run("data table.csv").out + "".join(run("train table.csv --sweeps 1"))


def test_train_save_and_predict(run):
    result = run("train table.csv --hidden 6,5 --sweeps 300 --save model.json --json")
    assert (result["layers"], len(result["errors"])) == ([5, 6, 5, 3], 301)
    rows = list(csv.DictReader(run("predict model.json table.csv").out.splitlines()))
    right = sum(found["kind"] == row[-1] for found, row in zip(rows, ROWS, strict=True))
    parts = (result[f"{part}_accuracy"] * result[f"{part}_rows"] for part in ("train", "test"))
    assert right == pytest.approx(sum(parts)) and right > 75


def test_a_regression_is_reported_in_its_own_units(run, tmp_path):
    result = run("train table.csv --target größe --test-share 0 --save model.json --json")
    run("predict model.json table.csv --out out.csv")
    predicted = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, encoding="utf-8")[:, 0]
    misses = predicted - [row[1] for row in ROWS]
    assert result["train_rmse"] == pytest.approx([np.sqrt(np.mean(misses**2))], rel=1e-4)
    assert result["test_accuracy"] is None


def test_target_error(run):
    errors = run("train xor --target-error 0.01 --json")["errors"]
    assert errors[-1] <= 0.01 < errors[-2]


def test_a_machine_gives_the_same_errors_and_a_modelled_time(run):
    here = run("train circles --sweeps 3 --json")
    there = run("train circles --sweeps 3 --machine cluster --nodes 3 --json")
    assert there["errors"] == pytest.approx(here["errors"], rel=1e-4)
    assert here["machine_seconds"] is None and there["machine_seconds"] > 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_or_a_kill_keeps_the_result_so_far(run, tmp_path, monkeypatch, stop):
    real = Trainer.run

    def interrupted(trainer, sweeps):
        real(trainer, 5)
        if stop == signal.SIGINT:  # A test run in the background ignores the signal itself.
            raise KeyboardInterrupt
        signal.raise_signal(stop)

    run("train xor --sweeps 5 --save five.json")
    monkeypatch.setattr(Trainer, "run", interrupted)
    assert len(run("train xor --save kept.json --json", 130)["errors"]) == 6
    kept, five = (load_model(tmp_path / name).network.flat() for name in ("kept.json", "five.json"))
    np.testing.assert_array_equal(kept, five)
    finished = (tmp_path / "five.json").read_bytes()
    assert run("train circles --save five.json --json", 130)["saved"] == "five-interrupted-1.json"
    assert (tmp_path / "five.json").read_bytes() == finished


def test_divergence_fails_and_spares_an_earlier_model(run, tmp_path):
    (tmp_path / "model.json").write_text("good")
    assert "lower the rate" in run("train concrete --rate 500 --save model.json", 1).err
    assert (tmp_path / "model.json").read_text() == "good"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train table.csv --save table.csv", "would replace an input"),
        ("train xor --save nowhere/model.json", "folder is missing"),
        ("train xor --nodes 4", "needs --machine cluster"),
        ("train xor --rule adam", "no rule 'adam'"),
        ("train xor --sweeps -1", "sweeps"),
        ("train xor --hidden 4,0", "size"),
        ("train absent.csv", "no file or bundled problem"),
        ("predict table.csv table.csv", "not a vizpar model"),
    ],
)
def test_unusable_input(run, command, cause):
    assert cause in run(command, 2).err
