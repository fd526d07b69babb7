"""Check against serial: its verdict, and the way to the first difference."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from vizpar.gui.state.context import Context
from vizpar.gui.state.workers import Task, Worker
from vizpar.gui.widgets.controls import STRETCH, Action, Button, column, label, row, set_role
from vizpar.support.errors import VizparError
from vizpar.timeline.debugger import Debugger
from vizpar.timeline.stops import Hit
from vizpar.training import warm_up

if TYPE_CHECKING:
    from vizpar.grading.check import Verdict

_INVITATION = (
    "Check runs a training program beside serial backpropagation, compares them after every "
    "phase, and takes you to the first value that differs."
)


class Check(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self.worker = context, Worker(self)
        self.verdict: Verdict | None = None
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.go = Action(self, "Go to the first difference", self._go, picture="target")
        self.trace = Action(
            self, "Where did that value come from?", self._trace, picture="source-branch"
        )
        buttons = row(*(Button(action, action.text()) for action in (self.go, self.trace)), STRETCH)
        self.setLayout(column(self.message, buttons, STRETCH, margin=0.6))
        self.worker.failed.connect(lambda error: self._say(str(error), "bad"))
        context.document.changed.connect(self._forget)
        self._forget()

    def start(self) -> None:
        """On the program in the experiment."""
        setup = self._context.document.setup
        self._say("Checking…", "muted")

        def work(task: Task) -> "Verdict":
            warm_up.load(warm_up.EMULATOR, warm_up.ENGINE)
            # These import numba.
            from vizpar.grading.check import check
            from vizpar.grading.headless import exercising_momentum
            from vizpar.machines.maspar.machine import MasParMachine
            from vizpar.training.machine_setup import machine_for

            machine = machine_for(setup)
            if not isinstance(machine, MasParMachine):
                raise VizparError("Only an MPL program that trains a network can be checked.")
            verdict, stirred = check(machine), exercising_momentum(machine)
            if verdict.ok and stirred is not machine:  # A grader's check tries this too.
                second = check(stirred)
                advice = "It is right only while Momentum is 0. Raise that, and check again."
                return (
                    verdict if second.ok else replace(second, message=advice, first_difference=None)
                )
            return verdict

        self.worker.start(work, self._show)

    def _show(self, verdict: "Verdict | None") -> None:
        if verdict:
            self._say(verdict.message, "good" if verdict.ok else "bad", verdict)
            self._go()

    def _forget(self) -> None:
        self.worker.cancel()
        self._say(_INVITATION, "muted")

    def _say(self, text: str, role: str, verdict: "Verdict | None" = None) -> None:
        self.verdict, difference = verdict, verdict and verdict.first_difference
        self.message.setText(text.replace("`", ""))
        set_role(self.message, role)
        self.go.setEnabled(bool(difference))
        self.trace.setEnabled(bool(difference and difference.variable))

    def _go(self) -> None:
        if not (difference := self.verdict and self.verdict.first_difference):
            return
        context = self._context

        def go(debugger: Debugger) -> None:
            debugger.seek(difference.step)
            if (following := debugger.history.advance(debugger.frame, 1)).fault:
                debugger.land(Hit(following))
            elif difference.pe is not None:
                wrong = np.arange(debugger.machine.topology.nodes) == difference.pe
                message = "This is just after the first difference arose."
                debugger.land(Hit(debugger.frame, message, wrong, difference.line))

        context.player.do(go)
        context.pick(difference.pe)
        if difference.variable:
            context.paint_requested.emit(
                difference.variable + "".join(f"[{i}]" for i in difference.index)
            )

    def _trace(self) -> None:
        if (difference := self.verdict and self.verdict.first_difference) and difference.variable:
            self._go()
            self._context.trace_requested.emit(difference.variable, difference.index)
