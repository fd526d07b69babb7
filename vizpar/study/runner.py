"""One training run, advanced a little at a time, that keeps its error curve."""

from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.trainer import Trainer

# Early sweeps are looked into most, since that is where the error moves fastest.
_LOOKS_IN_FIRST_SWEEP = 96
_FEWEST_LOOKS = 3
_LAST_SWEEP_LOOKED_INTO = 2000


class Trace(NamedTuple):
    """E against sweeps, which are fractional at the looks inside a sweep."""

    sweeps: NDArray[np.float64]
    errors: NDArray[np.float64]


class Runner:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self._sweeps, self._errors = array("d", [0]), array("d", trainer.errors[:1])

    def trace(self) -> Trace:
        return Trace(np.array(self._sweeps), np.array(self._errors))

    def run(self, sweeps: int) -> None:
        trainer = self.trainer
        goal = trainer.sweeps_done + sweeps
        while (done := trainer.sweeps_done) < goal and not trainer.stopped:
            if trainer.updates_per_sweep > 1 and done < _LAST_SWEEP_LOOKED_INTO:
                looks = max(_LOOKS_IN_FIRST_SWEEP // (done + 1), _FEWEST_LOOKS)
                for sample in trainer.run_sampled(looks):
                    self._sweeps.append(done + sample.fraction)
                    self._errors.append(sample.error)
            else:
                trainer.run(goal - done)
            self._sweeps.extend(range(done + 1, trainer.sweeps_done + 1))
            self._errors.extend(trainer.errors_from(done + 1))
