"""Runs from the same weights on the same data, and what may be done to them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from typing import Any

from vizpar.data.choice import DataChoice
from vizpar.learn.checks import whole_number
from vizpar.learn.rules import RULES, Rule
from vizpar.support.errors import InputError
from vizpar.training.run import Run
from vizpar.training.run_config import LINEUPS, RunConfig, SavedRace
from vizpar.training.setup import Setup

MAX_RUNS, MAX_SWEEPS = 64, 1_000_000
_DEFAULT_TARGET = 0.25  # of the error at the start


class Race:
    """Whatever would alter a pinned run leaves it be, and is done to a fresh copy of it."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.runs: tuple[Run, ...] = ()
        self.lineup = next(iter(LINEUPS))
        self.chosen_sweeps: int | None = None
        self.chosen_target: float | None = None
        self.stop_at_target = False
        self._default_target: float | None = None
        self._shelf: dict[DataChoice, list[RunConfig]] = {}  # pinned runs, while other data is up
        self.line_up(self.lineup)

    @property
    def sweeps(self) -> int:
        return self.chosen_sweeps or min(max(self.setup.sweeps("batch"), 1), MAX_SWEEPS)

    @property
    def target(self) -> float | None:
        """The error that runs are timed to. None until one has started."""
        if self._default_target is None:
            starts = (run.standing.errors[0] for run in self.runs if run.standing)
            self._default_target = next((float(f"{e * _DEFAULT_TARGET:.1g}") for e in starts), None)
        return self._default_target if self.chosen_target is None else self.chosen_target

    @property
    def sweep(self) -> int:
        """Of the hindmost run that is still going; once all are over, of the furthest."""
        sweeps = self.sweeps
        going = [run.sweeps for run in self.runs if not run.is_over(sweeps)]
        return min(going) if going else max((run.sweeps for run in self.runs), default=0)

    @property
    def is_over(self) -> bool:
        sweeps = self.sweeps
        return all(run.is_over(sweeps) for run in self.runs)

    def advance(
        self,
        until: int,
        between_runs: Callable[[], None] = lambda: None,
    ) -> None:
        """Runs that are further on wait for the others. One thread at a time may call this."""
        for run in self.runs:
            run.advance(until, self.sweeps)
            between_runs()

    def line_up(self, entries: str | Iterable[RunConfig]) -> None:
        """Replaces the runs that are not pinned, given a key of LINEUPS or the new runs."""
        if isinstance(entries, str):
            self.lineup, entries = entries, LINEUPS[entries].entries(self.setup)
        fresh, pinned = list(entries), [run for run in self.runs if run.entry.pinned]
        _check_count(len(pinned) + len(fresh))
        self.runs = tuple(map(self._frozen, pinned))
        for entry in fresh:
            self.add(entry)

    def add(self, entry: RunConfig) -> Run:
        _check_count(len(self.runs) + 1)
        taken = {run.entry.colour for run in self.runs}
        run = self._fresh(replace(entry, colour=next(n for n in count() if n not in taken)))
        self.runs += (run,)
        return run

    def remove(self, run: Run) -> None:
        _check_count(len(self.runs) - 1)
        self.runs = tuple(other for other in self.runs if other is not run)

    def mark(self, run: Run, **fields: Any) -> None:
        """Sets its `name`, `pinned` or `shown`."""
        run.entry = replace(run.entry, **fields)

    def restart(self) -> None:
        """From the same weights, at the latest rates. If all are pinned, they are replayed."""
        if all(run.entry.pinned for run in self.runs):
            replays = (replace(run.saved(), sweeps_done=0) for run in self.runs)
            self.runs = tuple(Run(entry, self.setup) for entry in replays)
        for run in self.runs:
            if not run.entry.pinned:
                self._start_over(run)

    def tune(self, run: Run, **settings: Any) -> Run:
        """Sets the `rate`, `momentum` or `batch_size`: in mid-run if it can, or else afresh."""
        if not (rule := run.rule):
            return self._start_over(run, **settings)
        now = {"rate": rule.rate, "momentum": rule.momentum} | settings
        rule = Rule(rule.name, now["rate"], now["momentum"], settings.get("batch_size"))
        under_way = run.sweeps and not run.is_over(self.sweeps)
        if under_way and not run.entry.pinned and "batch_size" not in settings:
            run.wanted = rule.rate, rule.momentum
            return run
        return self._start_over(run, **now)

    def aim(self, target: float | None, stop: bool) -> None:
        self.chosen_target, stopped_before, self.stop_at_target = target, self.stop_at_target, stop
        if stop or stopped_before:
            for run in self.runs:
                if not run.entry.pinned:
                    self._start_over(run)

    def follow(self, setup: Setup) -> None:
        """Takes up a changed experiment. Only the runs that it bears on start again."""
        old, new = self.setup.experiment, setup.experiment
        read_again = old.seed == new.seed and self.setup.problem is not setup.problem
        if old.data != new.data or (read_again and not setup.problem.bundled):
            self._change_data(setup)
            return
        self.setup = setup
        stale = [run for run in self.runs if _start_of(run, run.shared) != _start_of(run, setup)]
        for run in stale:
            if run.entry.pinned and len(self.runs) == MAX_RUNS:
                self._frozen(run)
            else:
                self._start_over(run)

    def saved(self) -> SavedRace:
        runs = tuple(run.saved() for run in self.runs)
        return SavedRace(
            runs, self.lineup, self.chosen_sweeps, self.chosen_target, self.stop_at_target
        )

    def restore(self, saved: SavedRace, setup: Setup) -> None:
        """The next `advance` brings each run to where it was."""
        self.setup, self._default_target = setup, None
        self.lineup, self.chosen_sweeps = saved.lineup, saved.sweeps
        self.chosen_target, self.stop_at_target = saved.target, saved.stop_at_target
        self.runs = tuple(Run(entry, self.setup) for entry in saved.runs)

    def names(self) -> dict[Run, str]:
        """A run with no name of its own is called by its rule, and by what sets it apart."""
        traits = {run: _traits(run) for run in self.runs}
        seen: dict[tuple[str, int], set[str]] = defaultdict(set)
        for run, own in traits.items():
            for place, text in enumerate(own):
                seen[run.entry.rule, place].add(text)
        names = {}
        for run, own in traits.items():
            apart = [text for place, text in enumerate(own) if len(seen[run.entry.rule, place]) > 1]
            names[run] = run.entry.name or ", ".join([RULES[run.entry.rule].title, *apart])
        return names

    def _change_data(self, setup: Setup) -> None:
        """Errors on other data cannot be compared, so pinned runs wait for theirs to come back."""
        old, new = self.setup.experiment.data, setup.experiment.data
        self._shelf[old] = [self._frozen(run).saved() for run in self.runs if run.entry.pinned]
        own = [_anew(run) for run in self.runs if not run.entry.pinned]
        self.setup, self.stop_at_target = setup, False
        self.chosen_sweeps = self.chosen_target = self._default_target = None
        self.runs = tuple(Run(entry, setup) for entry in self._shelf.pop(new, ()))
        self.line_up(own if own and old.source == new.source else self.lineup)

    def _fresh(self, entry: RunConfig) -> Run:
        stop_at = self.target if self.stop_at_target else entry.stop_at
        return Run(replace(entry, stop_at=stop_at), self.setup)

    def _start_over(self, run: Run, **settings: Any) -> Run:
        entry = replace(_anew(run), **settings)
        if entry.pinned:
            successor = self.add(replace(entry, name="", pinned=False, shown=True))
            self._frozen(run)
            return successor
        fresh = self._fresh(entry)
        self.runs = tuple(fresh if other is run else other for other in self.runs)
        return fresh

    def _frozen(self, run: Run) -> Run:
        """It follows the experiment no longer."""
        entry, shared = run.entry, run.shared
        own: dict[str, object] = {
            "hidden": shared.network.layers[1:-1],
            "seed": shared.experiment.seed,
        }
        if run.standing:
            rule = run.standing.setup.rule()
            own |= {"rate": rule.rate, "momentum": rule.momentum, "batch_size": rule.batch_size}
        self.mark(run, **{key: value for key, value in own.items() if getattr(entry, key) is None})
        return run


def check_race(saved: SavedRace) -> None:
    """Raises InputError if it is damaged."""
    _check_count(len(saved.runs))
    if saved.lineup not in LINEUPS:
        raise InputError(f"There is no race {saved.lineup!r}.")
    for entry in saved.runs:
        rule = Rule(entry.rule, entry.rate, entry.momentum or 0, entry.batch_size)
        for change in entry.changes:
            change.applied_to(rule)
        whole_number(entry.sweeps_done, "A run's number of sweeps", 0, MAX_SWEEPS)
    if saved.sweeps is not None:
        whole_number(saved.sweeps, "The number of sweeps", 1, MAX_SWEEPS)


def _check_count(runs: int) -> None:
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"A race takes from 1 to {MAX_RUNS} runs.")


def _anew(run: Run) -> RunConfig:
    """From its first sweep, with its latest settings."""
    entry = replace(run.entry, changes=(), sweeps_done=0, stop_at=None)
    if changes := run.saved().changes:
        return replace(entry, rate=changes[-1].rate, momentum=changes[-1].momentum)
    return entry


def _start_of(run: Run, shared: Setup) -> list[object]:
    """The shared settings that this run follows."""
    entry, experiment = run.entry, shared.experiment
    pairs = (
        (entry.rate, dict(experiment.rates).get(entry.rule)),
        (entry.momentum, experiment.momentum),
        (entry.batch_size if entry.rule == "minibatch" else 0, experiment.batch_size),
        (entry.hidden, shared.network.layers),
        (entry.seed, experiment.seed),
    )
    return [followed for own, followed in pairs if own is None]


def _traits(run: Run) -> tuple[str, ...]:
    if not run.standing:
        return ()
    setup, rule = run.standing.setup, run.standing.rule
    first = setup.rule()
    rate = (
        f"rate {rule.rate:g}" if first.rate == rule.rate else f"rate {first.rate:g}→{rule.rate:g}"
    )
    return (
        f"{hidden_text(setup)} hidden",
        rate,
        f"momentum {rule.momentum:g}",
        f"groups of {rule.group_size(len(setup.problem.X))}",
        f"seed {setup.experiment.seed}",
    )


def hidden_text(setup: Setup) -> str:
    return ",".join(map(str, setup.network.layers[1:-1])) or "0"
