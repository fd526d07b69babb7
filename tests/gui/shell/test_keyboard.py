import pytest
from PyQt6.QtCore import Qt

from vizpar.data.choice import DataChoice
from vizpar.gui.widgets.theme import look
from vizpar.gui.widgets.visibility import in_sight
from vizpar.machines.choice import MachineChoice
from vizpar.training.experiment import Experiment


@pytest.mark.parametrize("name", ["watch", "debug"])
def test_tab_goes_round_all_that_is_in_sight_and_rings_the_machine(open_window, qtbot, name):
    window = open_window(Experiment(DataChoice("xor"), machine=MachineChoice(grid=4), sweeps=2))
    window.tabs.choose(name)
    qtbot.waitUntil(window.isActiveWindow)
    window.setFocus()
    panel, reached = window.workspace.machine, []
    panel.colouring.choose("value")  # Watch hides the expression box until it applies.
    while (here := window.focusWidget()) not in reached:
        reached.append(here)
        assert in_sight(here)
        if here is panel.view:
            assert window.focus_ring.isVisible() and window.focus_ring.size() == here.size()
        is_editor = here.accessibleName() == "Program editor"
        qtbot.keyClick(here, Qt.Key.Key_Escape if is_editor else Qt.Key.Key_Tab)
    assert panel.view in reached and panel.value in reached


def test_the_menus_keep_their_keys_while_one_is_typing(open_window, qtbot):
    window = open_window(Experiment(DataChoice("xor"), machine=MachineChoice(grid=4), sweeps=2))
    window.tabs.choose("debug")
    qtbot.waitUntil(window.isActiveWindow)
    window.workspace.editor.view.setFocus()
    qtbot.keyClick(window.windowHandle(), Qt.Key.Key_Minus, Qt.KeyboardModifier.ControlModifier)
    zoom = look.zoom
    look.apply(zoom=1)
    assert zoom < 1


def test_zooming_keeps_a_picked_pe_at_the_edge_whole(open_window, qtbot):
    window = open_window()
    window.context.pick(256)
    view = window.workspace.machine.view
    qtbot.keyClicks(view, "++++")
    assert view.zoom > 8 and view.rect().toRectF().adjusted(-1, -1, 1, 1).contains(view.box_of(256))
