"""The speeds of a cluster's links and nodes."""

from dataclasses import dataclass

from vizpar.machines.calibrated import Calibration

CALIBRATED = "calibrated"
_DEFAULT_SPEED = 1e9


@dataclass(frozen=True)
class Link:
    name: str
    title: str
    latency: float  # seconds a message
    bandwidth: float  # bytes a second
    basis: str
    speed: float = _DEFAULT_SPEED  # multiply-adds a second, on each node
    calibration: Calibration | None = None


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
LINK_TITLES = {name: link.title for name, link in LINKS.items()}
LINK_TITLES[CALIBRATED] = "Calibrated computer"


def calibrated_link(found: Calibration) -> Link:
    title = LINK_TITLES[CALIBRATED]
    basis = "Measured by vizpar calibrate, with one rank on each core."
    return Link(CALIBRATED, title, found.latency, found.bandwidth, basis, found.speed, found)
