import csv
import json
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numba.core.event import trigger_event

from tests.data.forms import NAMES, as_text, clean_rows, save
from vizpar.cli import saving
from vizpar.cli.main import main
from vizpar.learn.executor import Executor
from vizpar.learn.stopping import Stop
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


def test_types_and_missing_values_can_be_stated(run, tmp_path):
    save(tmp_path, "a,b,y\n" + "1,-999,0.5\n2,4,1.5\n3,-1,2.5\n" * 4)
    assert run("data table.csv --json")["preview"][0] == ["1", "", "0.5"]
    shown = run("data table.csv --categories a --numbers b --missing -1 --json")
    assert [row[1] for row in shown["preview"]] == ["-999", "4", ""]
    assert shown["columns"][0]["reason"] == "3 categories"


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
    errors = run("train xor --hidden 4 --target-error 0.01 --json")["errors"]
    assert errors[-1] <= 0.01 < errors[-2]


def test_a_machine_gives_the_same_errors_and_a_modelled_time(run):
    here = run("train circles --sweeps 3 --json")
    there = run("train circles --sweeps 3 --machine cluster --nodes 3 --json")
    assert there["errors"] == pytest.approx(here["errors"], rel=1e-4)
    assert here["machine_seconds"] is None and there["machine_seconds"] > 0


@pytest.mark.parametrize(
    "stop", [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)]
)
def test_ctrl_c_or_a_kill_keeps_the_result_so_far(run, tmp_path, monkeypatch, stop):
    real = Trainer.run

    def interrupted(trainer, sweeps):
        if len(trainer.patterns) == 3:  # It is only loading the kernels.
            real(trainer, sweeps)
            return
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


@pytest.mark.parametrize(
    ("words", "new"),
    [
        ("concrete --rate 500", "good-diverged-1.model"),
        ("circles --rate 1e6", "good-stuck-1.model"),
        ("xor --seed 0", "good-stuck-1.model"),
        ("concrete --rate 0", "good-untrained-1.model"),
    ],
)
def test_a_bad_run_is_saved_beside_an_earlier_model(run, tmp_path, words, new):
    run("train circles --save good.model")
    good = (tmp_path / "good.model").read_bytes()
    assert new in run(f"train {words} --save good.model", 1).err
    assert (tmp_path / "good.model").read_bytes() == good and load_model(tmp_path / new)
    run("train circles --seed 1 --save good.model")
    assert (tmp_path / "good.model").read_bytes() != good


def test_a_file_that_is_no_model_is_never_replaced(run, tmp_path):
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    assert "other-new-1.model" in run("train circles --save other.csv", 1).err
    assert (tmp_path / "other.csv").read_text() == "a,b\n1,2\n"
    assert load_model(tmp_path / "other-new-1.model")


def test_a_locked_target_loses_no_work(run, tmp_path, monkeypatch):
    run("train circles --sweeps 9 --save locked.model")
    old, replace = (tmp_path / "locked.model").read_bytes(), Path.replace

    def as_on_windows(draft, target):
        if target.name == "locked.model":
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    message = run("train circles --save locked.model", 1).err
    assert "Access is denied" in message and "locked-new-1.model" in message
    assert (tmp_path / "locked.model").read_bytes() == old
    assert load_model(tmp_path / "locked-new-1.model")


def test_a_run_that_is_killed_outright_leaves_a_backup(run, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "_SECONDS_BETWEEN_BACKUPS", 0)
    run("train circles --save whole.model")
    monkeypatch.setattr(saving.ModelSaver, "save", lambda *_: sys.exit(9))
    with pytest.raises(SystemExit):
        run("train circles --save cut.model")
    models = sorted(path.name for path in tmp_path.glob("*.model"))
    assert models == ["cut-unfinished-1.model", "whole.model"] and load_model(tmp_path / models[0])


@pytest.mark.parametrize("where", ["", "--machine cluster --nodes 2"])
def test_compiling_is_not_counted_as_training(run, monkeypatch, where):
    """The clock moves only while numba holds its compiler lock."""
    now, real = [0.0], Executor.run

    def compiling(executor, sweeps):
        if not executor.sweeps_done:
            with trigger_event("numba:compiler_lock"):
                now[0] += 60
        real(executor, sweeps)

    monkeypatch.setattr(Executor, "run", compiling)
    monkeypatch.setattr("vizpar.training.run.time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr("numba.core.event.timer", lambda: now[0])
    assert run(f"train xor --sweeps 3 {where} --json")["seconds"] == 0 < now[0]


def test_every_score_stands_beside_the_baseline(run, tmp_path):
    inputs = np.random.default_rng(0).normal(size=(400, 2)).round(3).tolist()
    rows = [[*row, "rare" if n % 20 == 0 else "usual"] for n, row in enumerate(inputs)]
    save(tmp_path, as_text([["a", "b", "kind"], *rows]))
    result = run("train table.csv --json")
    assert result["test_baseline_accuracy"] == result["train_baseline_accuracy"] == 0.95
    assert (result["test_class_rows"], result["test_class_accuracy"]) == ([5, 95], [0, 1])
    text = run("train table.csv").out
    assert '(baseline, always "usual": 95.0%)' in text and '"rare" 0.0% of 5' in text
    result = run("train table.csv --target a --ignore kind --test-share 0 --json")
    assert result["train_baseline_rmse"] == pytest.approx([np.std(inputs, axis=0)[0]], rel=1e-4)


def test_a_table_stops_early_here_and_on_a_machine_unless_sweeps_are_given(run, tmp_path):
    save(tmp_path, as_text(np.random.default_rng(0).normal(size=(60, 7)).round(3).tolist()))
    here, there = (run(f"train table.csv {w} --json") for w in ("", "--machine quadrics"))
    assert here["stopped"] == there["stopped"] == Stop.EARLY
    assert here["best_sweep"] == there["best_sweep"] < here["sweeps"]
    assert here["test_rmse"] == pytest.approx(there["test_rmse"], rel=1e-3)
    plain = run("train table.csv --sweeps 600 --json")
    assert (plain["sweeps"], plain["best_sweep"]) == (600, None)
    assert here["test_rmse"][0] < 1.1 * here["test_baseline_rmse"][0] < plain["test_rmse"][0]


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
