"""`train --save`: the work done is never lost, and a good file is never replaced by a bad one."""

import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from vizpar.data.encoding import Encoding
from vizpar.learn.stopping import Stop
from vizpar.support.errors import InputError
from vizpar.training.model import Model, load_model, save_model
from vizpar.training.run import Run, Runner

_SECONDS_BETWEEN_BACKUPS = 5.0
_BACKUP_SHARE = 0.01  # of the time, at most


class ModelSaver:
    """With no `path`, it does nothing."""

    def __init__(self, path: Path | None, encoding: Encoding) -> None:
        self._path, self._encoding = path, encoding
        self.saved: Path | None = None
        self.warning: str | None = None  # why `saved` is not the path that was asked for
        self._backup: Path | None = None
        self._backup_due = time.monotonic() + _SECONDS_BETWEEN_BACKUPS

    def back_up(self, runner: Runner) -> None:
        """For a process that is killed outright, as Open MPI kills its ranks soon after Ctrl-C."""
        if self._path and (began := time.monotonic()) >= self._backup_due:
            self._backup = self._backup or _unused_name(self._path, "unfinished")
            with suppress(InputError):  # The final save will report it.
                save_model(Model(runner.result().network, self._encoding), self._backup)
            rest = (time.monotonic() - began) / _BACKUP_SHARE
            self._backup_due = began + max(rest, _SECONDS_BETWEEN_BACKUPS)

    def save(self, run: Run) -> None:
        if not (path := self._path):
            return
        model, label = Model(run.network, self._encoding), "new"
        try:
            if path.exists() and path.stat().st_size:
                load_model(path)  # Only a model may be replaced.
                if flaw := _flaw(run):
                    label = flaw[0]
                    raise InputError(flaw[1])
            save_model(model, path)
            self.saved = path
        except InputError as reason:
            self.saved = _unused_name(path.with_suffix(".model") if label == "new" else path, label)
            save_model(model, self.saved)
            self.warning = f"{reason} {path} is unchanged, and the new model is {self.saved}."
        if self._backup:
            with suppress(OSError):
                self._backup.unlink()


def _flaw(run: Run) -> tuple[str, str] | None:
    """Why this run must not replace an earlier model: a word for its file's name, and a reason."""
    if run.stopped is Stop.INTERRUPTED:
        return "interrupted", "The run did not finish."
    if run.stopped is Stop.DIVERGED:
        return "diverged", Stop.DIVERGED
    if run.notice:
        return "stuck", "The run is stuck."
    if run.error >= run.errors[0]:
        return "untrained", "The run did not lower the error."
    return None


def _unused_name(path: Path, label: str) -> Path:
    names = (path.with_stem(f"{path.stem}-{label}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())
