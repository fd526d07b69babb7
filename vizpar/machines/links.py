"""The speeds of a cluster's links and nodes."""

from dataclasses import dataclass, replace

from vizpar.learn.checks import real_number
from vizpar.machines import calibrated
from vizpar.machines.choice import Calibration, MachineChoice
from vizpar.support.errors import InputError

CALIBRATED, CALIBRATED_TITLE = "calibrated", "Calibrated computer"
_DEFAULT_SPEED = 1e9
_LIMITS = {"latency": (0.0, 1e3), "bandwidth": (1.0, 1e18), "speed": (1.0, 1e18)}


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


def link_for(choice: MachineChoice) -> Link:
    """The chosen preset, with any figures that the choice overrides."""
    link = _preset(choice)
    own = [name for name in _LIMITS if getattr(choice, name) is not None]
    figures = []
    for name, (least, most) in _LIMITS.items():
        figures.append(real_number(getattr(choice if name in own else link, name), f"The {name}"))
        if not least <= figures[-1] <= most:
            raise InputError(f"The {name} must be from {least:g} to {most:g}, not {figures[-1]:g}.")
    if not own:
        return link
    basis = f"{link.title}, with a {' and '.join(own)} of your own."
    latency, bandwidth, speed = figures
    return replace(link, latency=latency, bandwidth=bandwidth, speed=speed, basis=basis)


def on_link(choice: MachineChoice, name: str) -> MachineChoice:
    """That preset, unadjusted. It holds a calibration's figures, so any computer can open it."""
    choice = replace(choice, link=name, latency=None, bandwidth=None, speed=None)
    return replace(choice, calibration=_preset(choice).calibration or choice.calibration)


def on_calibrated_link(choice: MachineChoice, calibration: Calibration) -> MachineChoice:
    return on_link(replace(choice, calibration=calibration), CALIBRATED)


def link_titles() -> dict[str, str]:
    """By name. The calibrated link is there once this computer has one."""
    titles = {name: link.title for name, link in LINKS.items()}
    return titles | ({CALIBRATED: CALIBRATED_TITLE} if calibrated.path().exists() else {})


def _preset(choice: MachineChoice) -> Link:
    if choice.link == CALIBRATED:
        found = calibrated.checked(choice.calibration or calibrated.load())
        basis = "Measured by vizpar calibrate, with one rank on each core."
        return Link(
            CALIBRATED, CALIBRATED_TITLE, found.latency, found.bandwidth, basis, found.speed, found
        )
    if not isinstance(choice.link, str) or choice.link not in LINKS:
        raise InputError(
            f"There is no link {choice.link!r}. Choose from {', '.join([*LINKS, CALIBRATED])}."
        )
    return LINKS[choice.link]
