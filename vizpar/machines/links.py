"""The speeds of a cluster's links and nodes."""

from dataclasses import dataclass

from vizpar.learn.checks import real_number
from vizpar.machines.choice import MachineChoice
from vizpar.support.errors import InputError

BYTES_PER_VALUE = 4
_USUAL_SPEED = 1e9
_LIMITS = {"latency": (0.0, 1e3), "bandwidth": (1.0, 1e18), "speed": (1.0, 1e18)}


@dataclass(frozen=True)
class Link:
    name: str
    title: str
    latency: float  # seconds a message
    bandwidth: float  # bytes a second
    basis: str
    speed: float = _USUAL_SPEED  # multiply-adds a second, on each node


LINKS = {
    link.name: link
    for link in (
        Link(
            "shared-memory",
            "Shared memory",
            0.5e-6,
            2e9,
            "Our estimate for a copy between two cores of one server, in about 2010.",
        ),
        Link(
            "ccnuma",
            "ccNUMA",
            2e-6,
            0.8e9,
            "Our estimate for a copy between two boards of one large machine, in about 2005.",
        ),
        Link(
            "infiniband",
            "InfiniBand",
            4e-6,
            1e9,
            "The 8 Gbit/s data rate of a 4× SDR link; the latency is our estimate.",
        ),
        Link(
            "gigabit",
            "Gigabit Ethernet",
            50e-6,
            117e6,
            "1 Gbit/s less 6% for Ethernet and TCP headers; the latency is our estimate.",
        ),
        Link(
            "fast-ethernet",
            "Fast Ethernet",
            100e-6,
            11.7e6,
            "100 Mbit/s less 6% for Ethernet and TCP headers; the latency is our estimate.",
        ),
        Link(
            "desktop-2005",
            "Desktop PCs of 2005",
            0.9e-3,
            4e6,
            "Fitted, so that Lotrič and Dobnikar's two problems are fastest with 4 and 5 workers.",
            speed=3e8,
        ),
    )
}


def link_for(choice: MachineChoice) -> Link:
    """The chosen preset, with any figures that the choice overrides."""
    if not isinstance(choice.link, str) or choice.link not in LINKS:
        raise InputError(f"There is no link {choice.link!r}. Choose from {', '.join(LINKS)}.")
    link = LINKS[choice.link]
    figures: dict[str, float] = {}
    for name, (least, most) in _LIMITS.items():
        if (given := getattr(choice, name)) is not None:
            figures[name] = real_number(given, f"The {name}")
            if not least <= given <= most:
                raise InputError(f"The {name} must be from {least:g} to {most:g}, not {given:g}.")
    if not figures:
        return link
    basis = f"{link.title}, with a {' and '.join(figures)} of your own."
    latency, bandwidth, speed = (figures.get(name, getattr(link, name)) for name in _LIMITS)
    return Link(link.name, link.title, latency, bandwidth, basis, speed)
