import pytest
from PyQt6.QtCore import Qt

from tests.gui.conftest import idle
from vizpar.document.examples import EXAMPLES
from vizpar.gui.shell.autosaver import left_work
from vizpar.machines.choice import MachineChoice
from vizpar.training.experiment import Experiment

PROGRAM = """plural int a, b;
int turns;
plural int twice(plural int n) {
    return 2 * n;
}
int main() {
    a = iproc;
    printf("one\\n");
    b = twice(xnetE[1].a);
    if (ixproc < 2)
        b += 100;
    for (turns = 0; turns < 3; turns++)
        printf("turn %d\\n", turns);
    printf("%d\\n", proc[1].b);
}
"""


@pytest.fixture
def debugging(open_window, tmp_path):
    def make(source=PROGRAM):
        window = open_window(Experiment(machine=MachineChoice(grid=4), hidden=(3,)))
        (tmp_path / "mine.mpl").write_text(source)
        window.files.open(tmp_path / "mine.mpl")
        window.settle()
        return window, window.workspace

    return make


def move(window, name, forwards=True):
    window.workspace.moves[name, forwards].trigger()
    snapshot = window.settle()
    return snapshot.machine.line(snapshot.frame)


def add_breakpoint(window, kind, text=""):
    panel = window.workspace.breakpoints
    panel.kind.show_value(kind)
    panel.text.setText(text)
    panel.add.trigger()
    window.settle()


def test_into_over_and_out_both_ways(debugging):
    window, debug = debugging()
    debug.editor.view.setCursorPosition(8, 0)
    assert move(window, "Run to the cursor") == 9
    assert move(window, "Step into") == 4
    assert move(window, "Step out") == 10
    assert move(window, "Step over", forwards=False) == 9
    assert move(window, "Step over") == 10
    assert move(window, "Step into", forwards=False) == 5
    assert move(window, "Step out", forwards=False) == 9


def test_breakpoints_rewind_the_output_and_follow_their_line(debugging):
    window, debug = debugging()
    debug.editor.view.gutter_clicked.emit(13)
    outputs = []
    for forwards in (True, True, True, False):
        assert move(window, "Continue", forwards) == 13
        outputs.append(window.settle().frame.output)
    assert outputs[1] == outputs[3] == "one\nturn 0\n"
    debug.editor.view.insertAt("// two\n// lines\n", 0, 0)
    debug.run.trigger()
    snapshot = window.settle()
    assert snapshot.machine.line(snapshot.frame) == 15


def test_a_hand_edit_changes_the_future_but_not_the_past(debugging):
    window, debug = debugging()
    debug.editor.toggle_breakpoint(9)
    move(window, "Continue")
    window.context.pick(2)
    debug.variables.change("a", (), "50")
    move(window, "Continue")
    assert window.settle().frame.output.endswith("200\n")
    move(window, "Continue", forwards=False)
    move(window, "Step over", forwards=False)
    assert window.settle().frame.variables["a"].plane().values[2] == 2


def test_conditions_and_watchpoints_name_the_line(debugging):
    window, _ = debugging()
    add_breakpoint(window, "condition", "iproc == 5 && b > 50")
    move(window, "Continue")
    snapshot = window.settle()
    assert (snapshot.blamed_line, snapshot.culprits.nonzero()[0].tolist()) == (11, [5])
    add_breakpoint(window, "change", "a")
    move(window, "Continue", forwards=False)
    assert window.settle().blamed_line == 7


@pytest.mark.parametrize(
    ("kind", "text"), [("condition", "a +"), ("condition", "nothing > 1"), ("change", "zz")]
)
def test_a_breakpoint_that_could_never_fire_is_refused(debugging, kind, text):
    window, _ = debugging()
    add_breakpoint(window, kind, text)
    assert window.context.breakpoints == ()
    assert window.notice.text()


def test_why_a_pe_is_off(debugging, qtbot):
    window, debug = debugging()
    debug.editor.toggle_breakpoint(11)
    move(window, "Continue")
    debug.reveal("active-sets")
    window.context.pick(3)
    qtbot.waitUntil(lambda: "`ixproc < 2` is false there, at line 10" in debug.stacks.reason.text())


def test_an_origin_crosses_the_xnet(debugging):
    window, debug = debugging()
    move(window, "Continue")
    window.context.pick(3)
    window.context.trace_requested.emit("b", ())
    window.settle()
    snapshot = window.settle()
    written = debug.origins.tree.topLevelItem(0)
    assert snapshot.machine.line(snapshot.frame) == 9
    assert (written.text(0), written.child(0).text(0)) == ("b = 0", "n = 0")
    debug.origins.tree.setCurrentItem(written.child(0))
    window.settle()
    fetched = written.child(0).child(0)
    assert (fetched.text(0), fetched.text(1)) == ("a = 0", "PE 0 (x 0, y 0)")


def test_any_expression_can_be_painted(debugging, qtbot):
    window, debug = debugging()
    move(window, "Continue")
    debug.machine.value.choose("a * a - 1")
    qtbot.waitUntil(lambda: debug.machine.view.painting.numbers_name == "a * a - 1", timeout=60_000)
    assert debug.machine.view.painting.numbers.values.tolist() == [n * n - 1 for n in range(16)]


def test_mistakes_show_at_their_line_as_they_are_typed(debugging, qtbot):
    _, debug = debugging()
    debug.editor.view.insertAt("turns = a;\n", 7, 0)
    qtbot.waitUntil(lambda: debug.editor.problem.startswith("Line 8:"), timeout=60_000)
    assert "singular" in debug.editor.problem
    assert debug.editor.view.SendScintilla(debug.editor.view.SCI_ANNOTATIONGETLINES, 7) > 0


def test_an_endless_loop_can_be_stopped(debugging, qtbot):
    window, debug = debugging("int n; main() { for (;;) n++; }")
    debug.run.trigger()
    qtbot.waitUntil(
        lambda: (m := window.context.player.snapshot) and m.frame.step > 1000, timeout=60_000
    )
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    assert not window.settle().frame.halted and not window.context.player.running


def test_unsaved_text_survives_a_run_a_change_of_machine_and_a_quit(debugging, open_window, qtbot):
    window, debug = debugging()
    debug.editor.view.append("// mine, and not saved é")
    debug.run.trigger()
    window.settle()
    for kind in ("cluster", "mp1"):
        window.context.document.change_machine(kind=kind)
        window.settle()
    assert window.close()
    later = open_window()
    later.autosaver.recover(*left_work())
    idle(later, qtbot)
    assert later.workspace.editor.view.text() == PROGRAM + "// mine, and not saved é"


def test_the_lab_check_goes_to_the_bug_and_passes_once_it_is_fixed(open_window, qtbot):
    window = open_window()
    window.tabs.choose("debug")
    debug = window.workspace
    debug.editor.open_example(next(e for e in EXAMPLES if e.file == "lab_bug_1.mpl"))
    debug.check_serial.trigger()
    qtbot.waitUntil(lambda: debug.check.report is not None, timeout=120_000)
    snapshot, buffer = window.settle(), debug.editor.buffer
    assert "xnetcS[WIDTH]" in buffer.text(snapshot.blamed_line - 1)
    assert window.context.node == 100 * 128
    buffer.setText(buffer.text().replace("xnetcS[WIDTH]", "xnetcS[WIDTH - 1]"))
    debug.check_serial.trigger()
    qtbot.waitUntil(lambda: debug.check.report is not None, timeout=120_000)
    assert debug.check.report.verdict.ok
    buffer.setText(buffer.text().replace("+= change", "-= change"))
    qtbot.waitUntil(lambda: "check it again" in debug.check.message.text())


def test_check_leads_to_a_case_that_fails_and_back(open_window, qtbot):
    window = open_window()
    window.tabs.choose("debug")
    debug, document = window.workspace, window.context.document
    debug.editor.open_example(next(e for e in EXAMPLES if e.file == "simd_bp.mpl"))
    window.settle()
    buffer = debug.editor.buffer
    buffer.setText(buffer.text().replace("delta_o[k] * h[f]", "delta_o[k] * h[0]"))
    debug.check_serial.trigger()
    qtbot.waitUntil(lambda: debug.check.report is not None, timeout=120_000)
    own, mismatch = document.experiment, debug.check.report.verdict.mismatch
    assert own.data.source == "digits7" and "folding" in debug.check.message.text()
    debug.check.go.click()
    snapshot = window.settle()
    assert snapshot.machine.layout.fold > 1 and "* h[0]" in buffer.text(snapshot.blamed_line - 1)
    assert snapshot.culprits.sum() > 1 and (snapshot.culprits == mismatch.wrong).all()
    debug.check.paint.click()
    plane, name = debug.machine.value.values(window.settle())
    assert name == "dw[1][0] − serial" and ((abs(plane.values) > 1e-5) == mismatch.wrong).all()
    debug.check.back.click()
    assert document.experiment == own and debug.machine.value.values(window.settle())[1] != name


def test_a_program_opens_at_its_top(open_window, tmp_path):
    (tmp_path / "p.mpl").write_text("// Read this first.\n" * 80 + "main() {}")
    window = open_window()
    window.files.open(tmp_path / "p.mpl")
    window.settle()
    editor = window.workspace.editor
    assert editor.is_running and editor.view.firstVisibleLine() == 0


def test_a_smaller_machine_does_not_pick_a_node_by_itself(open_window, qtbot):
    window = open_window()
    window.tabs.choose("debug")
    qtbot.wait(20)
    window.context.pick(9000)
    box = window.workspace.variables.node
    assert box.value() == 9000
    window.context.document.change_machine(kind="cluster")
    window.settle()
    qtbot.waitUntil(lambda: box.maximum() < 9000)
    assert window.context.node is None
