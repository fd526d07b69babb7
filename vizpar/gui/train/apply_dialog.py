"""Applies a model, trained here or loaded from a file, to the raw rows of a table."""

from pathlib import Path

from PyQt6.QtWidgets import QWidget

from vizpar.data.choice import DataChoice
from vizpar.gui.panels.inspector import Table
from vizpar.gui.train.dialog import TableDialog, ask_for_file
from vizpar.gui.widgets.controls import STRETCH, Action, Button, label, row
from vizpar.gui.widgets.dialogs import ask_where_to_save
from vizpar.support.files import check_destination
from vizpar.support.tables import Sheet, save_csv
from vizpar.support.wording import counted, network_shape
from vizpar.training.model import Model, PredictionSheet

_ROWS_SHOWN, _COLUMNS_SHOWN, _NAMES_SHOWN = 200, 30, 12


class ApplyDialog(TableDialog):
    def __init__(self, parent: QWidget, name: str, model: Model) -> None:
        super().__init__(parent, f"Apply {name}", "Save as CSV…")
        self._model, self._source = model, Path()
        self.predictions: PredictionSheet | None = None
        self.table = Table("Predictions", "", "")
        choose = Action(self, "Choose the table of rows to predict", self._choose, picture="table")
        encoding = model.encoding
        fields = encoding.targets if encoding.window else encoding.inputs
        needs = ", ".join(field.name for field in fields[:_NAMES_SHOWN])
        needs += ", …" * (len(fields) > _NAMES_SHOWN)
        shape = label(f"A {network_shape(model.network.layers)} network", "muted")
        self.fill(row(Button(choose, "Choose a table…"), shape, STRETCH), self.table)
        self.cancel.setText("Close")
        self.show_busy(f"Choose a table with the columns {needs}.")

    def apply(self, path: Path) -> None:
        model, self._source = self._model, path
        self.table.clear()
        self.show_busy("Reading…")
        self.worker.start(lambda _: model.predict(DataChoice(str(path.absolute()))), self._show)

    def save(self, path: Path) -> None:
        predictions, source = self.predictions, self._source
        assert predictions is not None

        def write(_: object) -> None:
            check_destination(path, source)
            save_csv(path, predictions)

        self.show_busy("Saving…")
        saved = f"Saved the predictions as {path.name}."
        self.worker.start(write, lambda _: self.show_result(saved, predictions.notes))

    def proceed(self) -> None:
        name = f"{self._source.stem}-predicted.csv"
        if path := ask_where_to_save(self, "Save the predictions", name, "CSV"):
            self.save(path)

    def show_error(self, error: Exception | None) -> None:
        """A save that failed may be tried again elsewhere."""
        super().show_error(error)
        self.ok.setEnabled(self.table.topLevelItemCount() > 0)

    def _choose(self) -> None:
        if path := ask_for_file(self, "Choose the rows to predict"):
            self.apply(path)

    def _show(self, predictions: PredictionSheet) -> None:
        self.predictions, headings = predictions, [*predictions.header[:_COLUMNS_SHOWN], ""]
        self.table.setColumnCount(len(headings))
        self.table.setHeaderLabels(headings)
        if header := self.table.header():
            header.setSectionResizeMode(header.ResizeMode.ResizeToContents)
            header.setStretchLastSection(True)
        self.table.show_rows(
            [f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in line]
            for line in Sheet(headings, predictions.columns[:_COLUMNS_SHOWN]).rows(_ROWS_SHOWN)
        )
        summary = f"Predicted {counted(len(predictions), 'row')} of {self._source.name}."
        shown = f" The first {_ROWS_SHOWN} are shown." * (len(predictions) > _ROWS_SHOWN)
        self.show_result(summary + shown, predictions.notes)
