from dataclasses import replace
from pathlib import Path

from vizpar.data.choice import DataChoice
from vizpar.document import autosave
from vizpar.document.autosave import Autosaved
from vizpar.document.contents import ShelvedRuns, View, WholeDocument
from vizpar.document.document import holding_rows
from vizpar.training.experiment import Experiment
from vizpar.training.run_config import RunConfig
from vizpar.training.setup import prepare


def held(path, rows):
    path.write_text("a,b,kind\n" + "".join(f"{n % 7},{n % 5},{'xy'[n % 2]}\n" for n in range(rows)))
    return holding_rows(prepare(Experiment(DataChoice(str(path))))).experiment.data


def test_a_table_is_written_once_and_goes_when_it_is_no_longer_used(tmp_path, monkeypatch):
    first, second = held(tmp_path / "a.csv", 40), held(tmp_path / "b.csv", 50)
    whole = WholeDocument(Experiment(first), shelf=(ShelvedRuns(second, (RunConfig(),)),))
    autosave.write(folder := autosave.new_folder(), whole, ["runs"], ended_well=False)
    monkeypatch.setattr(autosave, "packed", None)
    autosave.write(folder, replace(whole, view=View("train")), ["runs"], ended_well=False)
    found = autosave.read(folder)
    assert (found.experiment.data.table, found.shelf[0].data.table) == (first.table, second.table)
    assert found.view.workspace == "train"
    autosave.write(folder, replace(whole, shelf=()), [], ended_well=True)
    assert {path.name for path in folder.iterdir()} == {"document.json", first.table.digest}


def test_a_damaged_or_newer_autosave_is_passed_over_and_left():
    folders = [autosave.new_folder() for _ in range(3)]
    for folder in folders:
        autosave.write(folder, WholeDocument(), [], ended_well=True)
    damaged, newer, _ = (folder / "document.json" for folder in folders)
    damaged.write_bytes(damaged.read_bytes()[:50])
    newer.write_bytes(newer.read_bytes().replace(b'"version":2', b'"version":99'))
    assert [each.folder for each in autosave.find(lambda _: True)] == folders[2:]
    assert damaged.exists() and newer.exists()


def test_disk_use_is_bounded_and_unsaved_work_goes_last():
    def left(number, size, *unsaved):
        return Autosaved(Path(str(number)), -number, size, "", unsaved, True)

    idle = [left(number, 1) for number in range(10)]
    worked = [left(number, 1, "a.mpl") for number in range(10, 15 + autosave.MAX_WITH_WORK)]
    assert set(autosave.surplus(idle + worked)) == {*idle[3:], *worked[-5:]}
    large = [left(number, autosave.MAX_BYTES * 2 // 3, "runs") for number in range(3)]
    assert list(autosave.surplus([*large, *worked[:1]])) == large[1:]
    assert not list(autosave.surplus([left(0, 2 * autosave.MAX_BYTES, "runs")]))
