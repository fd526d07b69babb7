import csv

import pytest

from vizpar.cli.main import main
from vizpar.machines import calibrated
from vizpar.mpi import record


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_the_model_predicts_what_it_did(released, tmp_path):
    out = tmp_path / "out.csv"
    model, table = released / "plants.model", released / "plants.csv"
    assert main(["predict", str(model), str(table), "--out", str(out)]) == 0
    for found, row in zip(rows_of(out), rows_of(released / "plants.predicted.csv"), strict=True):
        assert found["species"] == row.pop("species")
        for column, value in row.items():
            assert float(found[column]) == pytest.approx(float(value), abs=2e-6)


def test_the_recorded_run_opens(released):
    run = record.load(released / "ring.vizrun")
    assert run.ranks.nodes == 2
    assert run.gantt.totals().sum() > 0


def test_the_calibration_opens(released_state):
    found = calibrated.load()
    assert (found.latency, found.bandwidth, found.speed) == (1.5e-6, 4e9, 2e10)
    assert found.batch == (1, 2, 30, 4, 500, 6000)
    assert found.lm == (1, 2, 3, 40, 5, 600, 7000)
