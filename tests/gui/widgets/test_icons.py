import pytest

from vizpar.gui.widgets import icons

NAMES = ("play", "pin-outline", "debug-step-over", "trash-can-outline")


@pytest.fixture
def drawn(qapp):
    def draw():
        icons._font.cache_clear()
        icons._glyph.cache_clear()
        return [icons.icon(name).pixmap(48).toImage() for name in NAMES]

    yield draw
    icons._font.cache_clear()


def test_the_font_files_give_the_same_icons_as_qtawesomes_functions(drawn, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("qtawesome.font", None)  # If this is needed, start-up has become slower.
        direct = drawn()
    monkeypatch.setattr(icons, "_FONT", "moved-in-a-new-version")
    assert drawn() == direct
    assert all(image != direct[0] for image in direct[1:])
