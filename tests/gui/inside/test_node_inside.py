"""The first screen of the cluster, master and workers, the Quadrics and the FPGA."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPointF

from tests.gui.legibility import assert_legible, painted_text
from vizpar.data.choice import DataChoice
from vizpar.gui.inside.worked_table import cell_texts
from vizpar.gui.widgets.visibility import in_sight
from vizpar.machines.choice import MachineChoice
from vizpar.machines.close_up import WorkedRow, WorkedSum
from vizpar.timeline.debugger import Unit
from vizpar.training.experiment import Experiment, Program

XOR, SERIES = DataChoice("xor"), DataChoice("sunspots")
CASES = {
    "ring": (MachineChoice("cluster"), {}),
    "256 ranks": (MachineChoice("cluster", nodes=256), {"data": XOR, "hidden": ()}),
    "marquardt": (MachineChoice("master-worker", straggler=3), {"data": SERIES, "rule": "lm"}),
    "mesh": (MachineChoice("quadrics", mesh=(3, 2, 2)), {"data": XOR, "hidden": (3, 3, 3)}),
    "pipeline": (MachineChoice("fpga"), {"data": XOR, "hidden": (4,)}),
    "wide pipeline": (MachineChoice("fpga"), {"hidden": (30,)}),
}


def opened(open_window, case):
    machine, settings = CASES[case]
    return open_window(Experiment(sweeps=3, machine=machine, **settings))


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_step_is_legible_and_shows_its_numbers(open_window, case):
    window = opened(open_window, case)
    watch, player = window.workspace, window.context.player
    for _ in range(9):
        if player.snapshot.action.hops:
            player.step(unit=Unit.HOP)
        snapshot = window.settle()
        texts = assert_legible(watch.inside.view, smallest=7.5)
        page = watch.inside.view.laid_out(snapshot)
        assert {text for row in page.table.texts for text in row} <= set(texts)
        assert page.score in texts
        for view in (watch.headline, watch.machine.view):
            assert_legible(view)
        player.step(unit=Unit.INSTRUCTION)
        window.settle()


def test_columns_are_written_so_that_they_can_be_added_by_eye():
    rows = [[0.36237, -1.2], [0.00058, -2e-9], [1, 0], [3e-9, np.nan]]
    worked = WorkedSum("", [WorkedRow("", "", np.array(row), "weight") for row in rows], "", 2)
    assert cell_texts(worked) == [
        ["0.36237", "−1.20000"],
        ["0.00058", "0.00000"],
        ["1", "0"],
        ["3.0e−9", "NaN"],
    ]


def test_pointing_at_a_rank_lights_it_in_every_view(open_window, qtbot):
    window = opened(open_window, "ring")
    context, watch = window.context, window.workspace
    panel, inside = watch.machine, watch.inside.view
    context.player.seek(1, 3)
    snapshot = window.settle()

    qtbot.mouseMove(panel.side.chunks, panel.side.chunks.cell(5, 2).center().toPoint())
    qtbot.waitUntil(lambda: context.pointed_node == 5)
    assert panel.view.pointed_at == panel.gantt.pointed_at == 5
    assert "Inside computer 5" in [text for text, _, _ in painted_text(inside)]

    # The row of a message is its sender, and pointing at it does not move the view there.
    context.pick(5)
    message = inside.laid_out(snapshot).table.cell(1, 0).center() * inside.scale
    qtbot.mouseMove(inside, message.toPoint())
    qtbot.waitUntil(lambda: context.pointed_node == 4)
    assert panel.view.pointed_at == 4 and inside.laid_out(snapshot).close_up.node == 5
    assert inside.node_at(QPointF(5, 5)) == 5


@pytest.mark.parametrize("case", ["ring", "mesh", "pipeline"])
def test_messages_move_with_the_windows_motion(open_window, case):
    window = opened(open_window, case)
    player, watch = window.context.player, window.workspace
    while not player.snapshot.frame.hop:
        player.step(unit=Unit.HOP)
        window.settle()
    for view in (watch.machine.view, watch.inside.view):
        pictures = []
        for progress in (0.1, 0.3, 1):
            player.motion.hold(progress)
            pictures.append(view.grab().toImage())
        assert pictures[0] != pictures[1] != pictures[2]


def test_at_full_speed_each_rank_shows_its_score_and_its_present_weights(open_window):
    window = opened(open_window, "ring")
    player, watch = window.context.player, window.workspace
    player.seek(8)
    snapshot = player.snapshot = replace(window.settle(), action=None, following=None)
    player.moved.emit()
    player.motion.hold(0.1)
    page = watch.inside.view.laid_out(snapshot)
    assert page.score == f"{round(149 * watch.machine.view.shares_right()[0])} of 149 right"
    weights = snapshot.frame.variables["weights"].on_node(0).values[:3]
    shown = [float(text.replace("−", "-")) for text in page.table.texts[-1]]
    assert shown == pytest.approx(weights, abs=1e-4)
    early = watch.inside.view.grab().toImage()
    player.motion.hold()
    assert watch.inside.view.grab().toImage() == early


def test_the_old_machine_is_not_drawn_with_new_data(open_window):
    window = opened(open_window, "ring")
    player, inside = window.context.player, window.workspace.inside.view
    old = player.snapshot
    window.context.document.change(data=XOR)
    assert inside.suits(window.settle()) and not inside.suits(old)


def test_weights_that_are_not_numbers_and_a_fault_can_still_be_read(open_window):
    window = opened(open_window, "ring")
    player, watch = window.context.player, window.workspace
    player.do(lambda debugger: debugger.edit("weights", (0,), None, np.nan))
    window.settle()
    assert {"NaN", "0 of 149 right"} <= set(assert_legible(watch.inside.view))

    program = Program("own.tao", "real a[3]\ninteger i\ni = 7\na[i] = 1\n")
    window.context.document.change(machine=MachineChoice("quadrics"), program=program)
    window.settle()
    player.resume()
    assert window.settle().frame.fault
    assert "Its variables" in assert_legible(watch.inside.view)
    assert in_sight(watch.source)
