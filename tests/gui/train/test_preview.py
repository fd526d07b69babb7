from PyQt6.QtWidgets import QWidget

from vizpar.data.choice import DataChoice
from vizpar.gui.train.preview import Preview


def test_a_column_is_made_a_category_and_a_sentinel_is_overruled(qtbot, tmp_path):
    path, parent = tmp_path / "homes.csv", QWidget()
    rows = (f"{n % 3},{n * n % 19 if n % 9 else -999},{n / 8}\n" for n in range(40))
    path.write_text("district,rain,price\n" + "".join(rows))
    qtbot.addWidget(parent)
    preview = Preview(parent, DataChoice(str(path)), 0)

    def columns():
        qtbot.waitUntil(preview.ok.isEnabled, timeout=60_000)
        return preview.read.problem.table.columns

    assert (columns()[0].labels, columns()[1].gaps) == (None, 5)
    assert "use “Numbers”" in preview.notes.toPlainText()
    for place, kind in enumerate(("categories", "numbers")):
        preview.columns.setCurrentItem(preview.columns.topLevelItem(place))
        preview.buttons[kind].click()
        columns()
    assert (columns()[0].labels, columns()[1].gaps) == (("0", "1", "2"), 0)
    preview.missing.setText("2")
    preview.missing.editingFinished.emit()
    assert columns()[0].labels == ("0", "1")
    preview.reject()
