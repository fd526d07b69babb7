"""The call stack, and the stack of active sets, which says why a PE is off."""

from collections.abc import Sequence

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QTreeWidgetItem

from vizpar.gui.panels.inspector import Inspector, Table
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.controls import column, label
from vizpar.gui.widgets.theme import look
from vizpar.support.tables import Sheet
from vizpar.timeline.machine import ActiveSet
from vizpar.timeline.snapshot import Snapshot

_MAX_ROWS = 60


def why_off(sets: Sequence[ActiveSet], node: int) -> tuple[int, str] | None:
    """The outermost level that leaves the node out, since the last `all`, and the reason."""
    found = None
    for depth, level in reversed(list(enumerate(sets))):
        if level.active[node]:
            break
        parked = next((how for how, nodes in level.parked.items() if nodes[node]), None)
        if parked:
            found = (
                depth,
                f"it ran `{parked}`, and waits for the end of what line {level.line} began",
            )
        elif level.condition.startswith(("case ", "default")):
            found = depth, f"its own case has not come up, at line {level.line}"
        else:
            found = depth, f"`{level.condition}` is false there, at line {level.line}"
    return found


class Stacks(Inspector):
    line_chosen = pyqtSignal(int)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.reason, self.calls = label(wrap=True), label(role="muted", wrap=True)
        self.sets = Table("Active sets", "Line", "Active where", "PEs", "This PE")
        self.sets.setToolTip("Outermost first. Click one to light up its PEs.")
        self._levels: Sequence[ActiveSet] = ()
        self.setLayout(column(self.calls, self.reason, self.sets, margin=0.4))
        self.sets.itemClicked.connect(self._light)
        self.sets.itemActivated.connect(self._light)

    def present(self, snapshot: Snapshot) -> None:
        machine, frame, node = snapshot.machine, snapshot.frame, self.context.node
        calls = [f"{call.function} (line {call.line})" for call in machine.calls(frame)]
        self.calls.setText(
            "Calls: "
            + " → ".join(
                calls if len(calls) < 9 else [calls[0], f"{len(calls) - 7} more", *calls[-6:]]
            )
        )
        every_level = machine.active_sets(frame)
        found = None if node is None else why_off(every_level, node)
        if node is None:
            self.reason.setText("Click a PE to learn why it is on or off.")
        else:
            state = (
                "is active" if frame.active[node] else f"is off: {found[1]}" if found else "is idle"
            )
            self.reason.setText(f"{machine.topology.name(node)} {state}.")
        self._levels = every_level[-_MAX_ROWS:]
        rows = (
            (
                str(s.line),
                s.condition,
                f"{s.active.sum():,}",
                "" if node is None else "on" if s.active[node] else "off",
            )
            for s in self._levels
        )
        for item, level in zip(self.sets.show_rows(rows), self._levels, strict=True):
            is_cause = found and level is every_level[found[0]]
            for number in range(4):
                item.setForeground(number, QColor(look.theme.bad if is_cause else look.theme.text))

    def sheet(self) -> Sheet:
        node = self.context.node
        rows = (
            (s.line, s.condition, s.active.sum(), None if node is None else s.active[node])
            for s in self._levels
        )
        return Sheet.of_rows(("line", "condition", "active_pes", "picked_pe_is_active"), rows)

    def _light(self, item: QTreeWidgetItem) -> None:
        level = self._levels[self.sets.indexOfTopLevelItem(item)]
        self.context.light(level.active, f"on at line {level.line}")
        self.line_chosen.emit(level.line)
