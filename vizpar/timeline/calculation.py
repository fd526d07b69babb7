"""What one instruction works out, in a form that can be written down for any node."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from vizpar.timeline.frame import Index, Plane

_BINDING = {"×": 3, "÷": 3, "mod": 3, "+": 2, "−": 2}  # Other operators bind less tightly.


class Quantity(NamedTuple):
    """A named value, or else an operator or a function, applied to its `parts`."""

    name: str
    plane: Plane | None = None
    element: Index = ()
    parts: tuple["Quantity", ...] = ()

    @property
    def label(self) -> str:
        return self.name + "".join(f"[{i}]" for i in self.element)

    def leaves(self) -> Iterator["Quantity"]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.leaves()

    def written(self, leaf: Callable[["Quantity"], str] = lambda term: term.label) -> str:
        """Such as "net + v[0][2] × x[2]". Pass `leaf` to write numbers in place of names."""
        if not self.parts:
            return leaf(self)
        texts = [part.written(leaf) for part in self.parts]
        if self.name.isidentifier() and self.name not in _BINDING:
            return f"{self.name}({', '.join(texts)})"
        for place, part in enumerate(self.parts):
            follows_operator = place > 0 or len(texts) == 1
            looser = part._binding() < self._binding() + (follows_operator and self.name != "+")
            if looser or (follows_operator and texts[place].startswith("−")):
                texts[place] = f"({texts[place]})"
        return f" {self.name} ".join(texts) if len(texts) > 1 else self.name + texts[0]

    def _binding(self) -> int:
        is_call = self.name.isidentifier() and self.name not in _BINDING
        return 9 if is_call or not self.parts else _BINDING.get(self.name, 1)


class Calculation(NamedTuple):
    """`target` becomes `value`. If the instruction moves data, `value` is read on the sender."""

    target: Quantity  # with its values before the instruction, or before this round of a reduction
    value: Quantity
    result: Plane
    direction: tuple[int, int] = (0, 0)  # in which a value moves on a grid, at each hop
    combines: str = ""  # a reduction's operator: "+", "max" or "min"
    note: str = ""  # about how the value travels, and what that costs
    clocks: tuple[int, int] | None = None  # for an XNet move: hop by hop, and streamed


def value_on(plane: Plane | None, node: int) -> float | None:
    """None if it was never set."""
    place = node if plane and len(plane.values) > 1 else 0
    return plane.values[place].item() if plane and plane.known[place] else None
