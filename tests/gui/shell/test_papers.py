from PyQt6.QtWidgets import QWidget

from vizpar.gui.app import application
from vizpar.gui.shell.papers import Papers


def test_the_dialog_computes_the_table_and_can_show_only_the_doubts(qtbot):
    application()
    qtbot.addWidget(parent := QWidget())
    papers = Papers(parent)
    papers.show()
    qtbot.waitUntil(lambda: not papers.worker.busy, timeout=180_000)
    assert all(kind in papers.status.text() for kind in ("Predictions: ", "Fits: ", "Sums redone"))
    assert all(part in papers.text.toPlainText() for part in ("1,686.7", "5,041", "MISS"))
    papers.differing.click()
    assert "1,686.7" in papers.text.toPlainText() and "5,041" not in papers.text.toPlainText()
    assert papers.close()


def test_closing_early_ends_the_work(qtbot):
    application()
    qtbot.addWidget(parent := QWidget())
    papers = Papers(parent)
    papers.show()
    assert papers.close() and not papers.worker.busy
