"""The data, the network and the seed: the choices that every workspace shares."""

import re
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QLabel, QLineEdit, QSizePolicy, QSlider, QToolBar, QWidget

from vizpar.data.choice import DataChoice
from vizpar.data.problems import BUNDLED
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.controls import NumberBox, Picker, described, holder, label, plain_tip, row
from vizpar.gui.widgets.theme import look
from vizpar.support.wording import counted, network_shape
from vizpar.training.experiment import machine_rule

_SLIDER_UNITS = 160


class ExperimentBar(QToolBar):
    def __init__(self, context: Context) -> None:
        super().__init__("Experiment")
        self._context, self._document = context, context.document
        self.data = Picker("Data", "The patterns to train on. File > Open reads your own.")
        self._others: dict[DataChoice, str] | None = None
        tip = "Units in the hidden layer: 0 for none, or 20,20 for two layers"
        self.hidden = described(QLineEdit(), "Hidden units", tip)
        self.slider = described(QSlider(Qt.Orientation.Horizontal), "Hidden units, by dragging")
        self.slider.setRange(0, _SLIDER_UNITS)
        tip = "Chooses the starting weights and the shuffle"
        self.seed = NumberBox("Seed", tip, 0, 2**31 - 1, 1)
        tip = "The network's layers, and the number of training patterns"
        self.shape = described(label(role="muted"), tip)
        self.own_rate = NumberBox("Rate", "The size of the steps of the machine's rule", 0, 1e6)
        self.pattern_rate = NumberBox("Per-pattern rate", "The size of its steps", 0, 1e6)
        self._own_rule, self._shows_rules = label(role="muted"), True
        tip = "The share of each change that is repeated"
        self.momentum = NumberBox("Momentum", tip, 0, 0.999, 0.1)
        self._add("Data", self.data)
        self._add("Hidden", self.hidden, self.slider)
        self._add("Seed", self.seed)
        self._rule_settings = [
            self._add(self._own_rule, self.own_rate),
            self._add("Per-pattern rate", self.pattern_rate),
            self._add("Momentum", self.momentum),
        ]
        # In a narrow window this is cut off first, so that the controls stay in the bar.
        self.shape.setMinimumWidth(1)
        self.addWidget(self.shape)

        self.data.picked.connect(self._document.change_data)
        self.hidden.editingFinished.connect(self._type_hidden)
        self.slider.valueChanged.connect(self._drag_hidden)
        self.seed.edited.connect(lambda seed: self._document.change(seed=int(seed)))
        self.momentum.edited.connect(lambda momentum: self._document.change(momentum=momentum))
        change_rate = self._document.change_rate
        self.own_rate.edited.connect(
            lambda rate: change_rate(machine_rule(self._document.experiment), rate)
        )
        self.pattern_rate.edited.connect(lambda rate: change_rate("pattern", rate))
        for signal in (self._document.changed, self._document.failed, look.changed):
            signal.connect(self._show)
        self._document.shelf.connect(self._show_data)
        self._show()

    def show_rule_settings(self, shown: bool) -> None:
        self._shows_rules = shown
        self._show()

    def _add(self, name: str | QLabel, *controls: QWidget) -> QAction:
        heading = label(name, "muted") if isinstance(name, str) else name
        group = holder(row(heading, *controls, gap=0.4))
        group.setContentsMargins(0, 0, look.em(0.4), 0)
        group.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        action = self.addWidget(group)
        assert action
        return action

    def _type_hidden(self) -> None:
        if not self.hidden.isModified():
            return
        self.hidden.setModified(False)
        if not re.fullmatch(r"[\d\s,;-]{0,200}", self.hidden.text()):
            self._context.notice.emit(
                "Give the hidden units as a number, or as a list such as 20,20."
            )
            self._show()
            return
        sizes = map(int, re.findall(r"\d+", self.hidden.text()))
        self._document.change(hidden=tuple(size for size in sizes if size))

    def _drag_hidden(self, units: int) -> None:
        layers = max(len(self._document.setup.network.layers) - 2, 1)
        self._document.change(hidden=(units,) * layers if units else ())

    def _show_data(self) -> None:
        """Data that has runs waiting on it stays in the list, even if its file has changed."""
        bundled = {DataChoice(name): spec for name, spec in BUNDLED.items()}
        current = self._document.setup.experiment.data
        others = {
            shelved.data: f"{_short_name(shelved.data)} ({counted(len(shelved.runs), 'run')})"
            for shelved in self._document.shelf.value
        } | {current: _short_name(current)}
        others = {data: text for data, text in others.items() if data not in bundled}
        if others != self._others:
            self._others = others
            titles = {data: spec.title for data, spec in bundled.items()} | others
            self.data.offer((title, data) for data, title in titles.items())
            for number, spec in enumerate(bundled.values()):
                tip = plain_tip(spec.description)
                self.data.setItemData(number, tip, Qt.ItemDataRole.ToolTipRole)
        self.data.show_value(current)

    def _show(self) -> None:
        setup = self._document.setup
        experiment, layers = setup.experiment, setup.network.layers
        self._show_data()
        self.hidden.setText(",".join(map(str, layers[1:-1])) or "0")
        with QSignalBlocker(self.slider):
            self.slider.setValue(max(layers[1:-1], default=0))
        self.seed.show_value(experiment.seed)
        own = setup.rule(machine_rule(experiment))
        self._own_rule.setText(f"{own.title} rate")
        self.own_rate.show_value(own.rate)
        self.pattern_rate.show_value(setup.rule("pattern").rate)
        self.momentum.show_value(own.momentum)
        used = "rate" in own.spec.settings, True, "momentum" in own.spec.settings
        for action, applies in zip(self._rule_settings, used, strict=True):
            action.setVisible(self._shows_rules and applies)
        self.shape.setText(f"{network_shape(layers)} × {len(setup.problem.X):,}")
        self.hidden.setFixedWidth(look.em(4.6))
        self.slider.setFixedWidth(look.em(8))


def _short_name(data: DataChoice) -> str:
    name = Path(data.source).name
    return name if len(name) < 28 else f"{name[:26]}…"
