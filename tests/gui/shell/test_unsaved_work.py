import pytest
from PyQt6.QtWidgets import QMessageBox

from tests.gui.shell.test_keeping import idle
from vizpar.data.choice import DataChoice
from vizpar.document import saved
from vizpar.training.experiment import Experiment

BUTTONS = QMessageBox.StandardButton


@pytest.fixture
def answer(monkeypatch):
    """Sets the answer to every question, and returns the list that collects them."""

    def set_to(button):
        asked = []
        monkeypatch.setattr(QMessageBox, "question", lambda *a: asked.append(a[2]) or button)
        return asked

    return set_to


@pytest.fixture
def window(open_window, qtbot):
    window = open_window(Experiment(DataChoice("xor"), sweeps=2))
    window.tabs.choose("Train")
    idle(window, qtbot)
    return window


def pin(window):
    driver = window.workspaces["Train"].driver
    driver.mark(driver.race.runs[:1], pinned=True)
    return driver


def test_quitting_over_pinned_runs_waits_for_a_save_that_works(
    window, answer, monkeypatch, tmp_path
):
    pin(window)
    answer(BUTTONS.Cancel)
    assert not window.close()
    answer(BUTTONS.Save)
    (tmp_path / "file").touch()
    for path, closes in ((tmp_path / "file" / "a.vizpar", False), (tmp_path / "a.vizpar", True)):
        monkeypatch.setattr("vizpar.gui.shell.files.ask_where_to_save", lambda *_, path=path: path)
        assert window.close() == closes
    assert saved.load(path).train["race"]["runs"][0]["pinned"]


def test_a_file_or_lesson_that_is_declined_leaves_the_pinned_runs(window, answer, qtbot, tmp_path):
    window.files.save(tmp_path / "a.vizpar")
    window.lesson.add_scene(tmp_path / "a.toml", "A race")
    idle(window, qtbot)
    driver, asked = pin(window), answer(BUTTONS.Cancel)
    for name in ("a.vizpar", "a.toml"):
        window.files.open(tmp_path / name)
        idle(window, qtbot)
    assert len(asked) == 2 and driver.race.runs[0].config.pinned
    assert window.lesson.isHidden()


def test_runs_that_are_put_away_are_not_forgotten_by_a_save(window, answer, qtbot, tmp_path):
    pin(window)
    window.context.document.change_data(DataChoice("circles"))
    window.settle()
    window.files.save(tmp_path / "a.vizpar")
    window.workspace.driver.play(False)
    idle(window, qtbot)
    asked = answer(BUTTONS.Cancel)
    assert not window.close()
    assert "pinned runs on xor" in asked[0]


def test_a_model_of_ones_own_table_is_asked_about_until_it_is_saved(
    window, answer, qtbot, tmp_path
):
    table = tmp_path / "a&b.csv"
    table.write_text("a,b,kind\n" + "".join(f"{n % 7},{n % 5},{'xy'[n % 2]}\n" for n in range(40)))
    window.context.document.change(data=DataChoice(str(table)))
    idle(window, qtbot)
    asked = answer(BUTTONS.Cancel)
    assert not window.close()
    assert "a&amp;b.csv" in asked[0]
    window.workspace.files.save_model(tmp_path / "a.model")
    idle(window, qtbot)
    assert window.close()


def test_the_race_gives_up_its_name_when_its_runs_are_changed(window):
    train = window.workspace
    assert train.bar.lineup.currentText() == "Batch against per-pattern"
    train.driver.remove()
    assert train.bar.lineup.currentText() == ""


def test_opening_the_machine_at_a_tuned_run_leaves_the_other_runs_be(window, qtbot):
    train = window.workspace
    train.driver.tune(rate=0.7, momentum=0.3)
    idle(window, qtbot)
    runs = train.driver.race.runs
    train.driver.open_machine_at(runs[0].status.setup, runs[0].status.setup.job)
    assert window.context.document.experiment.momentum == 0.3
    window.tabs.choose("Train")
    assert train.driver.race.runs == runs
