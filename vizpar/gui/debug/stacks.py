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
            reason = f"it ran `{parked}`, and waits for the block at line {level.line} to end"
        elif level.condition.startswith(("case ", "default")):
            reason = f"its own case has not come up, at line {level.line}"
        else:
            reason = f"`{level.condition}` is false there, at line {level.line}"
        found = depth, reason
    return found


class StacksPanel(Inspector):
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
        if len(calls) > 8:
            calls[1:-6] = [f"{len(calls) - 7} more"]
        self.calls.setText("Calls: " + " → ".join(calls))
        every_level = machine.active_sets(frame)
        found = None if node is None else why_off(every_level, node)
        if node is None:
            self.reason.setText("Click a PE to learn why it is on or off.")
        else:
            off = f"is off: {found[1]}" if found else "is idle"
            state = "is active" if frame.active[node] else off
            self.reason.setText(f"{machine.topology.name(node)} {state}.")
        self._levels = every_level[-_MAX_ROWS:]
        switch = {None: "", True: "on", False: "off"}
        rows = ((str(n), text, f"{pes:,}", switch[on]) for n, text, pes, on in self._rows())
        for item, level in zip(self.sets.show_rows(rows), self._levels, strict=True):
            is_cause = found and level is every_level[found[0]]
            for number in range(4):
                item.setForeground(number, QColor(look.theme.bad if is_cause else look.theme.text))

    def sheet(self) -> Sheet:
        header = "line", "condition", "active_pes", "picked_pe_is_active"
        return Sheet.of_rows(header, self._rows())

    def _rows(self) -> list[tuple[int, str, int, bool | None]]:
        node = self.context.node
        return [
            (s.line, s.condition, s.active.sum(), None if node is None else s.active[node])
            for s in self._levels
        ]

    def _light(self, item: QTreeWidgetItem) -> None:
        level = self._levels[self.sets.indexOfTopLevelItem(item)]
        self.context.light(level.active, f"on at line {level.line}")
        self.line_chosen.emit(level.line)
