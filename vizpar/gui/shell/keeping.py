"""Turns what the window shows into a `Saved`, and a `Saved` back into the window."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, get_type_hints

import msgspec
from PyQt6.QtCore import QObject

from vizpar.document.position import Position, go_to
from vizpar.document.saved import ResumeState, Saved, View, converted, set_up
from vizpar.gui.machine.array import ArrayView
from vizpar.gui.machine.colouring import default_colouring
from vizpar.gui.machine.lattice import LatticeView
from vizpar.gui.panels.workspace import MachineWorkspace
from vizpar.gui.shell.workspaces import workspace_class
from vizpar.gui.state.player import FULL_SPEED
from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.visibility import in_sight
from vizpar.machines.choice import encode_hook
from vizpar.machines.job import TrainingMachine
from vizpar.timeline.debugger import Debugger
from vizpar.training.experiment import program_in_use
from vizpar.training.setup import Setup

if TYPE_CHECKING:
    from vizpar.gui.debug.workspace import Debug
    from vizpar.gui.shell.window import Window

_SELF_DESCRIBING = ("Train", "Scale")


class Keeper(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._context = window, window.context
        self.worker = Worker(self)
        self.worker.failed.connect(self._context.report)

    def captured(self, every_workspace: bool = True) -> Saved:
        window, context = self._window, self._context
        snapshot, at, takeover = context.player.snapshot, Position(), None
        if snapshot and context.machine_is_current and not context.player.status:
            frame = snapshot.frame
            at = Position(snapshot.edits, frame.step, hop=frame.hop, end=frame.fault is not None)
            if context.took_over and isinstance(snapshot.machine, TrainingMachine):
                takeover = ResumeState.of(snapshot.machine.job)
        editor = self._debug().editor if "Debug" in window.workspaces else None
        typed = (
            editor.buffer.program if editor and editor.buffer and not editor.is_running else None
        )
        train, scale = (
            msgspec.to_builtins(window.workspaces[name].saved(), enc_hook=encode_hook)
            if name in window.workspaces and (every_workspace or name == window.tabs.choice)
            else None
            for name in _SELF_DESCRIBING
        )
        experiment, view = context.document.setup.experiment, self._view()
        return Saved(experiment, at, view, context.breakpoints, typed, takeover, None, train, scale)

    def restore(
        self,
        read: Callable[[], Saved],
        then: Callable[[], object] = lambda: None,
        declined: Callable[[], object] = lambda: None,
    ) -> None:
        """`read` runs off the window's thread. If anything is amiss, nothing changes.

        `declined` is called if the user would rather keep their unsaved work.
        """

        def prepare(_: object) -> tuple[Saved, Setup]:
            saved = read()
            return saved, set_up(saved)

        self.worker.start(
            prepare, lambda ready: self._context.guarded(self._apply, *ready, then, declined)
        )

    def _apply(
        self, saved: Saved, setup: Setup, then: Callable[[], object], declined: Callable[[], object]
    ) -> None:
        window, context, player = self._window, self._context, self._context.player
        described = {
            name: converted(content, _form_of(name), f"The part about {name}")
            for name, content in zip(_SELF_DESCRIBING, (saved.train, saved.scale), strict=True)
            if content is not None
        }
        in_debug = saved.view.workspace == "Debug"
        program = saved.typed or (program_in_use(setup.experiment) if in_debug else None)
        if not window.files.may_show(saved, setup.experiment.data) or (
            program and not self._debug().editor.may_show(program)
        ):
            declined()
            return
        player.pause()
        shown = context.document.setup
        if shown.problem.bundled and shown.has_data_of(setup.experiment):
            setup = replace(setup, problem=shown.problem)  # The curves then need not start again.
        context.document.adopt(setup)
        if program:
            self._debug().editor.show_program(program)
        context.set_breakpoints(saved.breakpoints)
        context.restart(partial(saved.takeover.job, setup) if saved.takeover else None)
        for name, state in described.items():
            window.workspace_named(name).restore(state)
        window.tabs.choose(saved.view.workspace)
        window.transport.set_pace(saved.view.by, saved.view.speed or FULL_SPEED)

        def travel(debugger: Debugger) -> None:
            go_to(debugger, saved.at)

        def arrive(_: object = None) -> None:
            window.setFocus()  # So that Space and the arrows play and step.
            self._show(saved.view)
            then()

        if isinstance(window.workspace, MachineWorkspace):
            player.ask(travel, arrive)
        else:
            player.do(travel)
            arrive()

    def _view(self) -> View:
        window, player, workspace = self._window, self._context.player, self._window.workspace
        panels = tuple(name for name, dock in workspace.docks.items() if in_sight(dock))
        speed = 0 if player.speed == FULL_SPEED else player.speed
        name: Any = window.tabs.choice
        view = View(name, panels, node=self._context.node, by=player.unit, speed=speed)
        if not isinstance(workspace, MachineWorkspace):
            return view
        machine = workspace.machine
        choices: dict[str, Any] = {
            "colouring": machine.colouring.choice,
            "axis": workspace.curves.axis.choice,
        }
        if isinstance(machine.view, ArrayView):
            choices |= {"zoom": machine.view.zoom, "centre": machine.view.centre}
        if isinstance(machine.view, LatticeView):
            choices["angles"] = machine.view.yaw, machine.view.pitch
        if machine.with_gantt.isChecked() != machine.gantt_by_default:
            choices["gantt"] = machine.with_gantt.isChecked()
        return replace(view, value=machine.value.text, **choices)

    def _show(self, view: View) -> None:
        workspace, snapshot = self._window.workspace, self._context.player.snapshot
        if isinstance(workspace, MachineWorkspace) and snapshot:
            machine = workspace.machine
            default = default_colouring(snapshot)
            machine.value.choose(view.value)
            wanted = view.colouring or ("Value" if view.value else default)
            machine.colouring.choose(
                wanted
                if machine.colouring.buttons[wanted].isEnabled()
                and not machine.colouring.buttons[wanted].isHidden()
                else default
            )
            workspace.curves.axis.choose(view.axis)
            self._context.pick(view.node)
            if isinstance(machine.view, ArrayView):
                machine.view.look_at(view.zoom, view.centre)
                machine.refresh()
            if isinstance(machine.view, LatticeView):
                machine.view.fit()
                machine.view.turn_to(*view.angles or (machine.view.yaw, machine.view.pitch))
            machine.with_gantt.setChecked(
                machine.gantt_by_default if view.gantt is None else view.gantt
            )
            if view.playing:
                self._context.player.play()
        for name in (*workspace.front_panels, *view.panels):
            if name in workspace.offered_docks():
                workspace.reveal(name)

    def _debug(self) -> "Debug":
        debug: Any = self._window.workspace_named("Debug")
        return debug  # type: ignore[no-any-return]


def _form_of(name: str) -> Any:
    return get_type_hints(workspace_class(name).saved)["return"]
