"""Records playback as an animated GIF."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from PyQt6.QtCore import QObject, QSize, pyqtSignal
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QWidget

from vizpar.gui.export.pictures import picture_of
from vizpar.gui.state.motion import LONGEST_MOTION
from vizpar.gui.state.player import FULL_SPEED, Player
from vizpar.gui.state.workers import Task, Worker
from vizpar.support.cancellation import checkpoint
from vizpar.support.errors import InputError, VizparError
from vizpar.support.files import replacing
from vizpar.timeline.debugger import Debugger

MAX_SECONDS = 120
_MIN_FRAME_SECONDS = 0.06
_MAX_SPEED = 30  # used in place of full speed
_MAX_PIXELS = 1_500_000_000  # in all the frames together, a byte each


class Animation(QObject):
    """Records from the current step, and returns the machine to that step afterwards."""

    progressed = pyqtSignal(float)  # from 0 to 1
    ended = pyqtSignal(object)  # None, or the error

    def __init__(
        self, parent: QObject, player: Player, view: QWidget, size: QSize, seconds: float
    ) -> None:
        super().__init__(parent)
        if not 0 < seconds <= MAX_SECONDS:
            raise InputError(f"An animation can last up to {MAX_SECONDS} seconds.")
        if size.width() * size.height() * seconds / _MIN_FRAME_SECONDS > _MAX_PIXELS:
            raise InputError("That animation needs too much memory. Make it smaller or shorter.")
        if player.snapshot is None:
            raise InputError("There is no machine running to animate.")
        self._player, self._view, self._size, self._seconds = player, view, size, seconds
        self._start = player.snapshot.frame.step, player.snapshot.frame.hop
        self._speed = _MAX_SPEED if player.speed == FULL_SPEED else player.speed
        self._playback: Iterator[float] | None = None
        self._frames: list[Image.Image] = []
        self._durations: list[float] = []
        self._to_draw: list[tuple[float, float]] = []  # of this step: (progress, seconds)
        self._has_ended = self._is_last_step = False
        self._worker = Worker(self)
        self._worker.failed.connect(self._end)

    def record(self, path: Path) -> None:
        self._path = path
        self._player.pause()
        self._player.ask(lambda d: d.seek(*self._start), lambda _: self._capture(1, 0.5))

    def cancel(self) -> None:
        self._end(None)

    def _advance(self, debugger: Debugger) -> float:
        """On the player's thread. Returns the next frame's seconds, or 0 at the end of the run."""
        self._playback = self._playback or self._player.playback(debugger)
        duration = 0.0
        for seconds in self._playback:
            duration += seconds / self._speed
            if duration >= _MIN_FRAME_SECONDS:
                break
        return duration

    def _capture_step(self, duration: float) -> None:
        """Several frames show its motion, and the last of them lasts for the rest of its time."""
        count = max(int(min(duration, LONGEST_MOTION) / _MIN_FRAME_SECONDS), 1)
        self._to_draw = [(n / count, _MIN_FRAME_SECONDS) for n in range(1, count)]
        self._is_last_step = not duration
        self._to_draw.append((1.0, (duration or 1.0) - (count - 1) * _MIN_FRAME_SECONDS))
        self._capture(*self._to_draw.pop(0))

    def _capture(self, progress: float, duration: float) -> None:
        if self._has_ended:
            return
        self._player.motion.hold(progress)
        image = picture_of(self._view, self._size)
        self._durations.append(duration)
        done = 1.0 if self._is_last_step else min(sum(self._durations) / self._seconds, 1.0)
        self.progressed.emit(0.9 * done)
        self._worker.start(lambda _: _quantized(image), lambda frame: self._add_frame(frame, done))

    def _add_frame(self, frame: Image.Image, done: float) -> None:
        self._frames.append(frame)
        if done == 1:
            self._worker.start(self._write, self._end)
        elif self._to_draw:
            self._capture(*self._to_draw.pop(0))
        else:
            self._player.ask(self._advance, self._capture_step)

    def _write(self, _: Task) -> None:
        def later_frames() -> Iterator[Image.Image]:
            for frame in self._frames[1:]:
                checkpoint()
                yield frame

        delays = [round(100 * seconds) * 10 for seconds in self._durations]  # milliseconds
        first, rest = self._frames[0], later_frames()
        with replacing(self._path) as file:
            first.save(file, "GIF", save_all=True, append_images=rest, duration=delays, loop=0)

    def _end(self, error: VizparError | None) -> None:
        if not self._has_ended:
            self._has_ended = True
            self._player.motion.hold()
            self._player.seek(*self._start)
            self._worker.close()
            self.deleteLater()
            self.ended.emit(error)


def _quantized(image: QImage) -> Image.Image:
    bits = image.constBits()
    assert bits is not None
    pixels = bits.asstring(image.sizeInBytes())
    colours = Image.frombytes("RGB", (image.width(), image.height()), pixels, "raw", "BGRX")
    return colours.quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
