import csv

import pytest

from vizpar.data.choice import DataChoice
from vizpar.gui.scale import real_runs as bar
from vizpar.gui.shell.recorded import RecordedRun
from vizpar.machines import calibrated
from vizpar.machines.calibrated import Calibration
from vizpar.machines.choice import MachineChoice
from vizpar.machines.gantt import Activity, Gantt, Spans
from vizpar.machines.topologies import Ranks
from vizpar.mpi import record, scaling
from vizpar.mpi.calibration import Fitted
from vizpar.training.experiment import Experiment

PATIENCE = 180_000
MEASURED = Calibration(1e-6, 1e9, 1e10, (1.0,) * 6, (1.0,) * 7)


@pytest.fixture
def window(open_window):
    return open_window(Experiment(DataChoice("xor"), machine=MachineChoice("cluster", nodes=2)))


@pytest.fixture
def scale(window, qtbot):
    window.tabs.choose("scale")
    qtbot.waitUntil(lambda: window.workspace.results is not None, timeout=PATIENCE)
    return window.workspace


def test_a_record_opens_in_the_gantt_view(window, qtbot, tmp_path):
    gantt = Gantt.of(2, [Spans.of([0, 1], Activity.COMPUTING, 0.0, [1.0, 2.0])], measured=True)
    record.save(path := tmp_path / "a.vizrun", record.Record("A job", Ranks(2, True), gantt))
    window.files.open(path)
    qtbot.waitUntil(lambda: window.findChild(RecordedRun) is not None)
    shown = window.findChild(RecordedRun)
    assert "75% computing" in shown.shares.text()
    doing, when = shown.chart.words_at(shown.chart.area().topLeft())
    assert doing == "the master: computing" and "measured" in when
    path.write_text("{")
    window.files.open(path)
    qtbot.waitUntil(lambda: "a.vizrun is damaged" in window.notice.text())


def test_scale_plots_real_runs_over_the_calibrated_model(scale, qtbot, monkeypatch, tmp_path):
    pytest.importorskip("mpi4py")
    monkeypatch.setattr(bar, "calibrate", lambda: Fitted(MEASURED, 0.0))
    monkeypatch.setattr(scaling, "core_count", lambda: 2)
    scale.real_runs.run.click()
    qtbot.waitUntil(lambda: "measured" in scale.real_runs.status.text(), timeout=PATIENCE)
    assert scale.settings.machine.options.calibration == calibrated.load() == MEASURED
    (real,) = (series for series in scale.curves.chart.series if "measured" in series.name)
    assert real.x.tolist() == [1, 2] and real.y[0] == 1 and real.y[1] > 0
    scale.export_csv(path := tmp_path / "scale.csv")
    qtbot.waitUntil(path.exists)
    kinds = [row["kind"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]
    assert kinds.count("measured") == 2
    scale.controls.resize_network(5)
    qtbot.waitUntil(lambda: scale.results.workload.layers == (2, 5, 1))
    assert not scale.results.measured


def test_without_mpi_scale_says_how_to_get_it(scale, qtbot, monkeypatch):
    monkeypatch.setattr("vizpar.mpi.world.find_spec", lambda _: None)
    scale.real_runs.run.click()
    qtbot.waitUntil(lambda: "[mpi]" in scale.real_runs.status.text())
    assert scale.settings.machine.options.link == "gigabit"
