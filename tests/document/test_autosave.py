from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import pytest

from vizpar.data.choice import DataChoice
from vizpar.document import autosave
from vizpar.document.autosave import Autosaved, Summary
from vizpar.document.contents import EditorText, ShelvedRuns, View, WholeDocument
from vizpar.document.document import with_table_held
from vizpar.support.errors import InputError
from vizpar.support.folders import state_folder
from vizpar.training.experiment import Experiment, Program
from vizpar.training.run_config import RunConfig
from vizpar.training.setup import prepare


def new_folder():
    return state_folder() / "autosave" / uuid4().hex


def held(path, rows):
    path.write_text("a,b,kind\n" + "".join(f"{n % 7},{n % 5},{'xy'[n % 2]}\n" for n in range(rows)))
    return with_table_held(prepare(Experiment(DataChoice(str(path))))).experiment.data


def test_a_table_is_written_once_and_goes_when_it_is_no_longer_used(tmp_path, monkeypatch):
    first, second = held(tmp_path / "a.csv", 40), held(tmp_path / "b.csv", 50)
    whole = WholeDocument(Experiment(first), shelf=(ShelvedRuns(second, (RunConfig(),)),))
    autosave.write(folder := new_folder(), whole, ["runs"], ended_well=False)
    monkeypatch.setattr(autosave, "packed", None)
    autosave.write(folder, replace(whole, view=View("train")), ["runs"], ended_well=False)
    found = autosave.read(folder)
    assert (found.experiment.data.table, found.shelf[0].data.table) == (first.table, second.table)
    assert found.view.workspace == "train"
    autosave.write(folder, replace(whole, shelf=()), [], ended_well=True)
    assert {path.name for path in folder.iterdir()} == {"document.json", first.table.digest}


def test_a_damaged_or_newer_autosave_is_listed_explained_and_never_pruned(monkeypatch):
    monkeypatch.setattr(autosave, "MAX_WITHOUT_WORK", 0)
    folders = [new_folder() for _ in range(4)]
    for folder in folders:
        autosave.write(folder, WholeDocument(), [], ended_well=True)
    damaged, newer, renamed, _ = (folder / "document.json" for folder in folders)
    damaged.write_bytes(damaged.read_bytes()[:50])
    newer.write_text('{"version": 99, "parts": []}')
    renamed.rename(renamed.with_suffix(".msgpack"))
    found = autosave.find(lambda _: True)
    assert {each.folder for each in found} == set(folders)
    assert [each.folder for each in autosave.surplus(found)] == folders[3:]
    for path, words in ((damaged, "is damaged"), (newer, "newer vizpar")):
        with pytest.raises(InputError, match=words):
            autosave.read(path.parent)


def test_a_kill_during_a_write_leaves_the_last_whole_document(tmp_path):
    whole = WholeDocument(Experiment(data := held(tmp_path / "a.csv", 40)))
    for folder in (first := new_folder(), later := new_folder()):
        autosave.write(folder, whole, ["runs"], ended_well=False)
        (folder / ".half.tmp").write_text('{"version": 2, "summ')
    (first / "document.json").unlink()
    assert [each.folder for each in autosave.find(lambda _: True)] == [later]
    assert autosave.read(later).experiment.data.table == data.table
    assert not first.exists()


def test_typed_text_and_pinned_runs_are_never_pruned(monkeypatch):
    monkeypatch.setattr(autosave, "MAX_WITH_WORK", 0)
    monkeypatch.setattr(autosave, "MAX_BYTES", 0)
    typed = WholeDocument(texts=(EditorText(Program("a.mpl", "mine"), "old"),))
    pinned = WholeDocument(shelf=(ShelvedRuns(DataChoice("xor"), (RunConfig(pinned=True),)),))
    for whole in (typed, typed, pinned, pinned):
        autosave.write(new_folder(), whole, ["work"], ended_well=True)
    assert not list(autosave.surplus(autosave.find(lambda _: True)))


def test_a_file_name_that_is_not_utf_8_is_kept():
    whole = WholeDocument(file="/caf\udce9.vizpar")
    autosave.write(folder := new_folder(), whole, [], ended_well=True)
    assert autosave.read(folder) == whole


def test_disk_use_is_bounded_and_unsaved_work_goes_last():
    def left(number, size, *unsaved):
        return Autosaved(Path(str(number)), -number, size, Summary("", unsaved, True, False))

    idle = [left(number, 1) for number in range(10)]
    worked = [left(number, 1, "a.mpl") for number in range(10, 15 + autosave.MAX_WITH_WORK)]
    assert set(autosave.surplus(idle + worked)) == {*idle[3:], *worked[-5:]}
    large = [left(number, autosave.MAX_BYTES * 2 // 3, "runs") for number in range(3)]
    assert list(autosave.surplus([*large, *worked[:1]])) == large[1:]
    assert not list(autosave.surplus([left(0, 2 * autosave.MAX_BYTES, "runs")]))
