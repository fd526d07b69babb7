"""Everything that a window shows, as plain data: a `.vizpar` file, or one scene of a lesson."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np

from vizpar.data.problems import BUNDLED, load_problem
from vizpar.document.breakpoints import Breakpoint, check_spelling
from vizpar.document.examples import read_program
from vizpar.document.own_table import OwnTable
from vizpar.document.position import Position
from vizpar.learn.checks import whole_number
from vizpar.learn.network import Network
from vizpar.learn.rules import Rule
from vizpar.machines.choice import decode_hook, encode_hook
from vizpar.machines.job import Job
from vizpar.support.errors import InputError, VizparError
from vizpar.support.files import read_bytes, replacing
from vizpar.timeline.debugger import Unit
from vizpar.training.experiment import Experiment, Program
from vizpar.training.setup import Setup, prepare

SUFFIX, VERSION = ".vizpar", 1
MAX_TABLE_BYTES = 2**29
_MAX_FILE_BYTES = 2 * MAX_TABLE_BYTES
Form = TypeVar("Form")


@dataclass(frozen=True)
class View:
    workspace: Literal["Watch", "Debug", "Train", "Scale"] = "Watch"
    panels: tuple[str, ...] = ()  # to bring to the front
    colouring: Literal["Network", "Slice", "Sums", "Active", "Value"] | None = None
    value: str = ""  # to paint
    node: int | None = None  # picked
    zoom: float = 1.0
    centre: tuple[float, float] = (0.0, 0.0)  # of the zoomed array, as shares of its sides
    angles: tuple[float, float] | None = None  # the lattice's yaw and pitch, in radians
    gantt: bool | None = None  # None for the workspace's usual
    axis: Literal["Sweeps", "Updates", "Machine time"] = "Sweeps"
    by: Unit = Unit.INSTRUCTION
    speed: float = 1.0  # 0 for flat out
    playing: bool = False


@dataclass(frozen=True)
class ResumeState:
    """A machine that was started part-way through a run. The vectors are little-endian float32."""

    layers: tuple[int, ...]
    weights: bytes
    last_change: bytes
    rule: str
    rate: float
    momentum: float
    first_sweep: int
    sweeps: int

    @classmethod
    def of(cls, job: Job) -> "ResumeState":
        flat = job.network.flat()
        last = np.zeros_like(flat) if job.last_change is None else job.last_change
        vectors = (vector.astype("<f4").tobytes() for vector in (flat, last))
        return cls(
            job.network.layers,
            next(vectors),
            next(vectors),
            job.rule,
            job.rate,
            job.momentum,
            job.first_sweep,
            job.sweeps,
        )

    def job(self, setup: Setup) -> Job:
        problem, rule = setup.problem, Rule(self.rule, self.rate, self.momentum)
        network = Network(self.layers, output=problem.output)
        ends = network.layers[0], network.layers[-1]
        sizes = {len(self.weights), len(self.last_change)}
        if sizes != {4 * network.connections} or ends != (problem.X.shape[1], problem.D.shape[1]):
            raise InputError("Its weights do not fit its network.")
        weights, last = (
            np.frombuffer(v, "<f4").astype(np.float32) for v in (self.weights, self.last_change)
        )
        first = whole_number(self.first_sweep, "The first sweep", 0, 2**31)
        settings = rule.name, rule.rate, rule.momentum, self.sweeps, first
        return Job(network.with_flat(weights), problem.X, problem.D, *settings, last)


@dataclass(frozen=True)
class Saved:
    experiment: Experiment = field(default_factory=Experiment)
    at: Position = field(default_factory=Position)
    view: View = field(default_factory=View)
    breakpoints: tuple[Breakpoint, ...] = ()
    typed: Program | None = None  # the editor's text, if it is not what the machine is running
    takeover: ResumeState | None = None
    table: OwnTable | None = None
    # These two workspaces describe themselves.
    train: dict[str, Any] | None = None
    scale: dict[str, Any] | None = None


def with_own_table(saved: Saved, setup: Setup) -> Saved:
    """Takes in the data file, and leaves out its folder, which is nobody else's business."""
    data = saved.experiment.data
    if data.source in BUNDLED:
        return saved
    path, again = Path(data.source), load_problem(data, saved.experiment.seed)
    if not (np.array_equal(again.X, setup.problem.X) and np.array_equal(again.D, setup.problem.D)):
        raise InputError(f"{path.name} has changed since it was opened. Open it again, then save.")
    experiment = replace(saved.experiment, data=replace(data, source=path.name))
    return replace(
        saved, experiment=experiment, table=OwnTable(path.name, read_bytes(path, MAX_TABLE_BYTES))
    )


def set_up(saved: Saved) -> Setup:
    """Checks all that it can, so that a window need not change before it knows that all is well."""
    experiment = saved.experiment
    if saved.table:
        experiment = replace(
            experiment, data=replace(experiment.data, source=str(saved.table.unpacked()))
        )
    elif experiment.data.source not in BUNDLED:  # It must not make us read a file of its choosing.
        raise InputError(
            f"It names the data “{experiment.data.source[:60]}”, but does not hold it."
        )
    for point in saved.breakpoints:
        check_spelling(point)
    for edit in saved.at.edits:
        try:
            float(edit.value)
        except ValueError:
            raise InputError("One of its hand edits is not a number.") from None
    view = saved.view
    if not (
        0 <= view.speed <= 1000 and 1 <= view.zoom <= 1000 and all(0 <= c <= 1 for c in view.centre)
    ):
        raise InputError("Its view's speed, zoom or centre is out of range.")
    if view.angles and not np.isfinite(view.angles).all():
        raise InputError("Its view's angles are not numbers.")
    setup = prepare(experiment)
    setup.job()
    for rule, _ in experiment.rates:
        setup.rule(rule)
    if saved.takeover:
        saved.takeover.job(setup)
    return setup


def save(path: Path, saved: Saved) -> None:
    fields = msgspec.to_builtins(replace(saved, table=None), enc_hook=encode_hook)
    fields["table"] = fields.pop("table")  # Last, where a person reading the file can ignore it.
    text = msgspec.json.encode({"format": "vizpar", "version": VERSION, **fields})
    before, no_table, after = msgspec.json.format(text, indent=1).rpartition(b"null")
    with replacing(path) as file:
        file.write(before)
        file.writelines(saved.table.as_json() if saved.table else [no_table])
        file.write(after)


def load(path: Path) -> Saved:
    text = read_bytes(path, _MAX_FILE_BYTES).removeprefix(b"\xef\xbb\xbf")
    try:
        parts = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        table = parts.pop("table", msgspec.Raw(b"null"))
        content = {key: msgspec.json.decode(part) for key, part in parts.items()}
        if content.pop("format", None) != "vizpar":
            raise InputError(f"{path.name} is not a vizpar experiment.")
        check_version(path, content.pop("version", None), VERSION)
        return replace(converted(content, Saved, path.name), table=OwnTable.from_json(table))
    except InputError:
        raise
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path.name} is damaged, or is not a vizpar experiment: {error}."
        ) from None


def program_in(path: Path) -> Program:
    """A source file; or, from a saved experiment, the program as it stood in the editor."""
    if path.suffix.lower() != SUFFIX:
        return read_program(path)
    saved = load(path)
    if program := saved.typed or saved.experiment.program:
        return program
    raise InputError(f"{path.name} holds no program of its own.")


def check_version(path: Path, version: object, newest: int) -> None:
    if not isinstance(version, int) or version < 1:
        raise InputError(
            f"{path.name} is damaged: it does not say which version of the format it is in."
        )
    if version > newest:
        raise InputError(
            f"{path.name} is from a newer vizpar (format {version}). Upgrade to open it."
        )


def converted(content: object, form: type[Form], name: str) -> Form:
    """A misspelt key is an error, since ignoring it would quietly show something else."""
    try:
        made = msgspec.convert(content, form, dec_hook=decode_hook)
        # A machine has checked its own keys.
        _check_keys(content, msgspec.to_builtins(made, enc_hook=lambda _: None), "$")
    except (msgspec.ValidationError, VizparError, RecursionError) as error:
        raise InputError(f"{name} cannot be used: {error}.") from None
    return made


def _check_keys(given: object, understood: object, where: str) -> None:
    if isinstance(given, dict) and isinstance(understood, dict):
        for key, value in given.items():
            if key not in understood:
                raise InputError(f"there is no setting “{key[:40]}” at `{where}`")
            _check_keys(value, understood[key], f"{where}.{key}")
    elif isinstance(given, list) and isinstance(understood, list | tuple):
        for number, pair in enumerate(zip(given, understood, strict=False)):
            _check_keys(*pair, f"{where}[{number}]")
