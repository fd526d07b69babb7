"""The real window: frames while each view plays, start-up against bare pyqtgraph, and memory.

Run it on a 1920×1080 display. `python -m tests.benchmarks.window 30` adds a soak of 30 minutes.
"""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil

SECONDS = 6
FRAME_MILLISECONDS = 16

# Each prints as its first picture is painted.
FIRST_PICTURE = """
from PyQt6.QtCore import QEvent, QObject
import os
class Spy(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and {is_picture}:
            watched.event(event)
            print(flush=True)
            os._exit(0)
        return False
"""
BARE = FIRST_PICTURE.format(is_picture="watched is plot.viewport()") + (
    "import pyqtgraph as pg\n"
    "app, spy = pg.mkQApp(), Spy()\n"
    "plot = pg.plot([1, 3, 2])\n"
    "plot.viewport().installEventFilter(spy)\n"
    "app.exec()"
)
OURS = FIRST_PICTURE.format(is_picture="getattr(watched, 'painting', None)") + (
    "from vizpar.gui.views.array import ArrayView\n"
    "spy, build = Spy(), ArrayView.__init__\n"
    "ArrayView.__init__ = lambda view: (build(view), view.installEventFilter(spy)) and None\n"
    "from vizpar.cli.main import main\n"
    "main([])"
)


def scenes():
    from vizpar.data.choice import DataChoice
    from vizpar.machines.choice import MachineChoice
    from vizpar.study.experiment import Experiment
    from vizpar.study.position import Position
    from vizpar.study.saved import Saved, View

    def playing(at=None, data="digits7", machine=None, **view):
        experiment = Experiment(DataChoice(data), machine=machine or MachineChoice(), seed=1)
        return Saved(experiment, at or Position(), View(playing=True, **view))

    summing = Position(kind="reduction")
    return {
        "MP-1, the first screen": playing(),
        "MP-1, flat out": playing(speed=0),
        "MP-1, an expression painted, 4×": playing(value="w[0][1] * 2", speed=4),
        "MP-1, zoomed to numbers": playing(Position(kind="xnetc"), zoom=8, speed=4),
        "MP-1, the slice stack": playing(colouring="Slice", speed=4),
        "MP-1, Neurons": playing(node=389, panels=("Neurons",), speed=4),
        "Debug": playing(workspace="Debug", speed=4),
        "Quadrics, 512 nodes": playing(summing, machine=MachineChoice("quadrics", mesh=(8, 8, 8))),
        "Ring, 256 ranks": playing(summing, machine=MachineChoice("cluster", nodes=256)),
        "FPGA": playing(data="xor", machine=MachineChoice("fpga"), speed=4),
        "Train": Saved(Experiment(seed=2), view=View("Train")),
    }


def first_picture(program, cache):
    environment = os.environ | ({"VIZPAR_CACHE": cache} if cache else {})
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", program], stdout=-1, env=environment) as process:
        process.stdout.readline()
        return time.perf_counter() - began


def start_up():
    with tempfile.TemporaryDirectory() as empty:
        runs = {"bare pyqtgraph": (BARE, ""), "vizpar": (OURS, ""), "nothing cached": (OURS, empty)}
        laps = [[first_picture(*run) for run in runs.values()] for _ in range(7)]
    medians = np.median(laps, axis=0)
    for name, seconds in zip(runs, medians, strict=True):
        print(f"First picture, {name}: {seconds:.2f} s, {seconds / medians[0]:.2f}×")


def frames(seconds):
    """The gaps between the ticks of a 16 ms timer, which has to share the window's thread."""
    from PyQt6.QtCore import QEventLoop, Qt, QTimer

    ticks, timer, loop = [], QTimer(), QEventLoop()
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start(FRAME_MILLISECONDS)
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()
    return 1000 * np.diff(ticks)


def report(name, gaps, window):
    moment = window.context.player.moment
    history = moment.history_bytes / 2**20 if moment else 0
    rest = psutil.Process().memory_info().rss / 2**20 - history
    print(
        f"{name:34}{1000 / gaps.mean():6.1f} frames/s, longest {gaps.max():4.0f} ms; "
        f"history {history:4.0f} MB, the rest {rest:4.0f} MB",
        flush=True,
    )


def main(soak_minutes=0):
    os.environ["VIZPAR_STATE"] = tempfile.mkdtemp()
    start_up()
    from vizpar.gui import app
    from vizpar.study.experiment import Experiment
    from vizpar.study.saved import Saved, View

    with app.shown_window() as window:
        report("Starting, with kernels cached", frames(SECONDS), window)
        for name, saved in scenes().items():
            shown = []
            window.keeper.restore(lambda saved=saved: saved, lambda shown=shown: shown.append(1))
            while not shown:
                frames(0.1)
            report(name, frames(SECONDS), window)
        if soak_minutes:
            endless = Saved(Experiment(sweeps=10**6), view=View(playing=True, speed=0))
            window.keeper.restore(lambda: endless)
        for minute in range(1, soak_minutes + 1):
            report(f"Flat out, minute {minute}", frames(60), window)
        window.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
