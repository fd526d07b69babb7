"""The Train workspace's files: tables to train on, models, and results as CSV."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from vizpar.data.choice import DataChoice
from vizpar.gui.state.workers import Worker
from vizpar.gui.train.apply_dialog import ApplyDialog
from vizpar.gui.train.dialog import ask_for_file
from vizpar.gui.train.driver import Driver
from vizpar.gui.train.preview import Preview
from vizpar.gui.widgets.controls import Action
from vizpar.gui.widgets.dialogs import ask_where_to_save
from vizpar.support.files import check_destination
from vizpar.support.tables import Sheet, save_csv
from vizpar.training.model import Model, load_model, save_model
from vizpar.training.race_results import Result, curves, named_statuses, results

MODEL_SUFFIX = ".model"


class TrainFiles:
    def __init__(self, parent: QWidget, driver: Driver) -> None:
        self._parent, self._driver, self._context = parent, driver, driver.context
        self.worker = Worker(parent, finishes=True)
        self.worker.failed.connect(self._context.report)

        def saving(text: str, ending: str, kind: str, save: Callable[[Path], None]) -> Action:
            def ask() -> None:
                name = Path(driver.race.setup.problem.name).stem + ending
                if path := ask_where_to_save(parent, text, name, kind):
                    save(path)

            return Action(parent, f"{text}…", ask)

        self._needing_weights = (
            saving("Save the selected run as a model", MODEL_SUFFIX, "Model", self.save_model),
            Action(parent, "Apply the selected run to a table…", self.apply_run),
        )
        self.actions = [
            *self._needing_weights,
            Action(parent, "Load a model and apply it…", self._choose_model),
            saving("Export the table of runs", "-runs.csv", "CSV", self.export_table),
            saving("Export the curves", "-curves.csv", "CSV", self.export_curves),
        ]
        driver.moved.connect(self._enable_actions)
        self._enable_actions()

    def open(self, path: Path) -> None:
        if path.suffix.lower() == MODEL_SUFFIX:
            self.load_model(path)
        else:
            self.preview(DataChoice(str(path.absolute())))

    def choose_table(self) -> None:
        if path := ask_for_file(self._parent, "Open a table"):
            self.open(path)

    def preview(self, choice: DataChoice | None = None) -> None:
        """With no `choice`, it shows the table that is being trained on."""
        experiment = self._context.document.experiment
        dialog = Preview(self._parent, choice or experiment.data, experiment.seed)
        dialog.chosen.connect(self._context.document.change_data)
        dialog.open()

    def save_model(self, path: Path) -> None:
        if model := self._model():
            self._write(path, lambda: save_model(model, path))

    def load_model(self, path: Path) -> None:
        self.worker.start(lambda _: load_model(path), lambda model: self._apply(path.name, model))

    def apply_run(self) -> None:
        self._apply(self._driver.race.names()[self._driver.selected], self._model())

    def export_table(self, path: Path) -> None:
        sheet = Sheet.of_rows(Result._fields, results(self._driver.race).values())
        self._write(path, lambda: save_csv(path, sheet))

    def export_curves(self, path: Path) -> None:
        statuses = named_statuses(self._driver.race)
        self._write(path, lambda: save_csv(path, curves(statuses)))

    def _enable_actions(self) -> None:
        for action in self._needing_weights:
            action.setEnabled(self._driver.selected.status is not None)

    def _model(self) -> Model | None:
        status = self._driver.selected.status
        return Model(status.network, status.setup.problem.encoding) if status else None

    def _choose_model(self) -> None:
        if path := ask_for_file(self._parent, "Load a model"):
            self.load_model(path)

    def _apply(self, name: str, model: Model | None) -> None:
        if model:
            ApplyDialog(self._parent, name, model).open()

    def _write(self, path: Path, save: Callable[[], None]) -> None:
        table = Path(self._driver.race.setup.experiment.data.source)

        def write(_: object) -> None:
            check_destination(path, table)
            save()

        self.worker.start(write, lambda _: self._context.notice.emit(f"Saved {path}."))
