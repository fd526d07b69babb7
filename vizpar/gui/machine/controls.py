"""The controls for a machine and its options, for the top bar and for Scale to lay out."""

import math
from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QObject, QSignalBlocker, QSize, Qt, pyqtSignal
from PyQt6.QtWidgets import QFormLayout, QWidget

from vizpar.gui.widgets.controls import NumberBox, Picker, holder, label, plain_tip, row
from vizpar.gui.widgets.theme import look
from vizpar.learn.rules import RULES
from vizpar.machines.catalogue import MACHINES, machine_info
from vizpar.machines.choice import MachineChoice
from vizpar.machines.collectives.patterns import ALLREDUCES
from vizpar.machines.links import link_for, link_titles, on_link
from vizpar.machines.topologies import Ranks
from vizpar.support.errors import InputError

_SIDES = (4, 8, 16, 32, 64, 128)
ON_LINKS = ("cluster", "master-worker")
# Each option's label, and the machines that have it.
OPTIONS = {
    "grid": ("Array", ("mp1",)),
    "mesh": ("Mesh", ("quadrics",)),
    "sides": ("x, y, z", ("quadrics",)),
    "nodes": ("Nodes", ON_LINKS),
    "collective": ("Collective", ("cluster",)),
    "rule": ("Rule", ON_LINKS),
    "link": ("Link", ON_LINKS),
    "basis": ("", ON_LINKS),
    "latency": ("Latency, µs", ON_LINKS),
    "bandwidth": ("Bandwidth, MB/s", ON_LINKS),
    "straggler": ("Straggler", ON_LINKS),
    "slowdown": ("Slower by", ON_LINKS),
}


def options_of(choice: MachineChoice) -> list[str]:
    kind = machine_info(choice).name
    names = [name for name, (_, kinds) in OPTIONS.items() if kind in kinds]
    return [name for name in names if name != "slowdown" or choice.straggler is not None]


class _SnugPicker(Picker):
    """As wide as its current text, with a list as wide as its widest."""

    def sizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.currentText()) + look.em(3.1)
        return QSize(width, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def show_value(self, value: Any, text: str | None = None) -> None:
        super().show_value(value, text)
        self.updateGeometry()

    def showPopup(self) -> None:
        if view := self.view():
            view.setMinimumWidth(super().sizeHint().width())
        super().showPopup()


class MachineControls(QObject):
    """`edited` gives a choice and a rule that go together. It is for the user's changes only."""

    edited = pyqtSignal(MachineChoice, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._choice, self._rule = MachineChoice(), "batch"
        self._forms: dict[str, QFormLayout] = {}
        kinds = [(info.title.partition(" with ")[0], name) for name, info in MACHINES.items()]
        self.kind = _SnugPicker("Machine", "The machine to emulate", kinds)
        self.grid = Picker("Array size", "PEs on each side", [(f"{n}×{n}", n) for n in _SIDES])
        self.mesh = _SnugPicker("Mesh", "The paper's three machines. The options allow any other.")
        self.sides = [NumberBox(f"Nodes along {axis}", "", 1, 1, 1) for axis in "xyz"]
        self.nodes = NumberBox("Ranks or workers", "How many share out the patterns", 1, 1, 1)
        allreduces = [(allreduce.title, name) for name, allreduce in ALLREDUCES.items()]
        self.collective = _SnugPicker("Collective", "How the ranks add up their sums", allreduces)
        rules = [RULES[name] for name in MACHINES["cluster"].rules]
        self.rule = Picker("Rule", "How the weights change", [(r.title, r.name) for r in rules])
        self.link = Picker("Link", "What joins the nodes. Its basis is stated below.")
        self.basis = label(role="small", wrap=True)
        self.latency = NumberBox("Latency", "Microseconds that each message costs", 0, 1e9)
        self.bandwidth = NumberBox("Bandwidth", "Megabytes a second", 1e-3, 1e9)
        self.straggler = Picker("Straggler", "Slow one node down, and see the others wait for it")
        self.slowdown = NumberBox("Slowdown", "How many times slower the straggler is", 1, 1, 0.5)
        self.widgets: dict[str, QWidget] = {"sides": holder(row(*self.sides, gap=0.2))}
        self.widgets |= {name: getattr(self, name) for name in OPTIONS if name != "sides"}
        self._spare = holder(row(self.kind, *self.widgets.values()))  # until they are laid out
        self._spare.setParent(parent)
        self._spare.hide()
        for picker, tips in (
            (self.kind, [info.sentence for info in MACHINES.values()]),
            (self.collective, [allreduce.sentence for allreduce in ALLREDUCES.values()]),
            (self.rule, [rule.sentence for rule in rules]),
        ):
            for number, tip in enumerate(tips):
                picker.setItemData(number, plain_tip(tip), Qt.ItemDataRole.ToolTipRole)
        for name in ("kind", "grid", "mesh", "collective", "straggler"):
            getattr(self, name).picked.connect(lambda value, name=name: self._edit(**{name: value}))
        for box in self.sides:
            box.edited.connect(lambda: self._edit(mesh=tuple(int(b.value()) for b in self.sides)))
        self.nodes.edited.connect(lambda nodes: self._edit(nodes=int(nodes)))
        self.rule.picked.connect(lambda rule: self.edited.emit(self._choice, rule))
        self.link.picked.connect(self._choose_link)
        self.latency.edited.connect(lambda micro: self._edit(latency=micro * 1e-6))
        self.bandwidth.edited.connect(lambda mega: self._edit(bandwidth=mega * 1e6))
        self.slowdown.edited.connect(lambda times: self._edit(slowdown=times))

    def add_rows(self, form: QFormLayout, *names: str) -> None:
        for name in names:
            if OPTIONS[name][0]:
                form.addRow(label(OPTIONS[name][0], "muted"), self.widgets[name])
            else:
                form.addRow(self.widgets[name])
            self._forms[name] = form

    def show(self, choice: MachineChoice, rule: str) -> None:
        self._choice, self._rule = choice, rule
        kind = machine_info(choice).name
        self.kind.show_value(kind)
        self.grid.show_value(choice.grid, f"{choice.grid}×{choice.grid}")
        if kind == "quadrics":
            self._show_mesh(choice.mesh)
        elif kind in ON_LINKS:
            self._show_cluster(choice, kind == "master-worker")
        for name, form in self._forms.items():
            form.setRowVisible(self.widgets[name], name in options_of(choice))

    def _show_mesh(self, mesh: tuple[int, int, int]) -> None:
        from vizpar.machines.tao.costs import MAX_NODES, MODELS  # It imports numba.

        spelt = {shape: "×".join(map(str, shape)) for shape in (*MODELS.values(), mesh)}
        self.mesh.offer((f"{name}, {spelt[shape]}", shape) for name, shape in MODELS.items())
        self.mesh.show_value(mesh, spelt[mesh])
        for box, side in zip(self.sides, mesh, strict=True):
            _show_up_to(box, side, max(MAX_NODES // (math.prod(mesh) // side), side))
            box.setToolTip(plain_tip(f"{box.accessibleName()}. {MAX_NODES:,} nodes at most."))

    def _show_cluster(self, choice: MachineChoice, has_master: bool) -> None:
        from vizpar.machines.cluster.costs import MAX_NODES, MAX_SLOWDOWN  # likewise

        ranks, link = Ranks(choice.nodes + has_master, has_master), link_for(choice)
        _show_up_to(self.nodes, choice.nodes, MAX_NODES)
        _show_up_to(self.slowdown, choice.slowdown, MAX_SLOWDOWN)
        if not has_master:
            self.collective.show_value(choice.collective)
        self.rule.show_value(self._rule if self._rule in machine_info(choice).rules else "batch")
        self.link.offer((title, name) for name, title in link_titles().items())
        self.link.show_value(choice.link, link.title)
        self.basis.setText(link.basis)
        self.latency.show_value(link.latency * 1e6)
        self.bandwidth.show_value(link.bandwidth / 1e6)
        self.straggler.offer([("none", None), *((ranks.name(n), n) for n in range(ranks.nodes))])
        self.straggler.show_value(choice.straggler)

    def _choose_link(self, name: str) -> None:
        try:
            self.edited.emit(on_link(self._choice, name), self._rule)
        except InputError as error:  # The calibration's file may be damaged.
            self.show(self._choice, self._rule)
            self.basis.setText(str(error))

    def _edit(self, **fields: Any) -> None:
        choice = replace(self._choice, **fields)
        if "kind" in fields and choice.collective not in ALLREDUCES:
            choice = replace(choice, collective=MachineChoice.collective)
        info = machine_info(choice)
        if (choice.straggler or 0) >= choice.nodes + (info.name == "master-worker"):
            choice = replace(choice, straggler=None)
        is_lost = self._rule in MACHINES["cluster"].rules and self._rule not in info.rules
        self.edited.emit(choice, "batch" if is_lost else self._rule)


def _show_up_to(box: NumberBox, value: float, most: float) -> None:
    with QSignalBlocker(box):
        box.setMaximum(most)
    box.show_value(value)


def new_form() -> QFormLayout:
    form = QFormLayout()
    form.setContentsMargins(*[look.em(0.6)] * 4)
    form.setSpacing(look.em(0.45))
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form
