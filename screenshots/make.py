"""Makes every picture in this folder from the real window: python screenshots/make.py [NAME...]"""

import sys
from pathlib import Path

from PyQt6.QtCore import QSize

from vizpar.document.lessons import load_lesson
from vizpar.gui.headless import headless_window
from vizpar.gui.shell.system import prepare_headless

FOLDER = Path(__file__).parent
PICTURE, ANIMATION, SECONDS = QSize(1600, 900), QSize(1366, 768), 24


def main(names):
    prepare_headless()
    for scene in load_lesson(FOLDER / "scenes.toml").scenes:
        path = FOLDER / scene.caption
        if not names or path.stem in names:
            size = ANIMATION if path.suffix == ".gif" else PICTURE
            with headless_window("dark" if "dark" in path.stem else "light", size) as headless:
                headless.show(scene)
                headless.export(path, None, size, SECONDS)
            print(path.name)


if __name__ == "__main__":
    main(sys.argv[1:])
