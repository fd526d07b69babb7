"""How values are placed along an axis, and which of them get a tick."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]  # float32 or float64
_MAX_LINEAR_TICKS = 8


@dataclass(frozen=True)
class AxisScale:
    """With a `unit`, a logarithmic axis places values at log10(1 + value / unit), to show zero."""

    logarithmic: bool = False
    unit: float | None = None

    def place(self, values: Numbers) -> Numbers:
        if not self.logarithmic:
            return values
        return np.log10(1 + values / self.unit if self.unit else np.maximum(values, 1e-30))

    def value(self, place: float) -> float:
        if not self.logarithmic:
            return place
        power = 10 ** min(place, 30)
        return self.unit * (power - 1) if self.unit else power

    def ticks(self, low: float, high: float, room: float) -> list[float]:
        """The places of round values between two places, where there is room for `room` labels."""
        room, length = max(room, 2), max(high - low, 1e-30)
        if not self.logarithmic:
            least = length / min(room, _MAX_LINEAR_TICKS)
            power = 10.0 ** math.floor(math.log10(least))
            step = next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= least)
            return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
        per_decade = room / length
        digits = range(1, 10) if per_decade > 16 else (1, 2, 5) if per_decade > 2.8 else (1,)
        # Near its unit the axis is almost linear, so ticks there would crowd the one at zero.
        first = math.ceil(math.log10(2 * self.unit)) if self.unit else math.floor(low)
        last = math.ceil(math.log10(max(self.value(high), 1e-30)))
        powers = range(first, last + 1, math.ceil(1 / per_decade))
        values = [0.0] * bool(self.unit) + [d * 10.0**power for power in powers for d in digits]
        return [place for place in self.place(np.array(values)).tolist() if low <= place <= high]


LINEAR = AxisScale()
