"""What the user has done in Train that no file holds yet."""

from pathlib import Path

from vizpar.data.choice import DataChoice
from vizpar.training.race import Race


class Unsaved:
    """Runs that a file or a scene brought do not count, since it can bring them again."""

    def __init__(self) -> None:
        self._marked: set[DataChoice] = set()  # with runs that the user has pinned or named
        self._trained: DataChoice | None = None  # the user's own table, once trained on

    def note_marks(self, race: Race) -> None:
        self._marked.add(race.setup.experiment.data)
        self.note_edit(race)

    def note_edit(self, race: Race) -> None:
        data = race.setup.experiment.data
        self._trained = None if race.setup.problem.bundled else data
        if not any(run.config.pinned or run.config.name for run in race.runs):
            self._marked.discard(data)

    def note_model_saved(self) -> None:
        self._trained = None

    def note_saved(self, data: DataChoice) -> None:
        self._marked.discard(data)
        self._trained = None

    def lost_by_closing(self, shown: DataChoice) -> list[str]:
        put_away = sorted(_name(data) for data in self._marked - {shown})
        return (
            self._marks_on(shown)
            + self._model()
            + [
                f"your pinned runs on {name} (to save those, cancel and choose that data first)"
                for name in put_away
            ]
        )

    def lost_by_showing(self, data: DataChoice, replaces_runs: bool) -> list[str]:
        """Runs pinned on other data are only put away."""
        marks = self._marks_on(data) if replaces_runs else []
        return marks + (self._model() if replaces_runs or data != self._trained else [])

    def _marks_on(self, data: DataChoice) -> list[str]:
        return ["the runs that you pinned or named"] if data in self._marked else []

    def _model(self) -> list[str]:
        return [f"what you trained on {_name(self._trained)}"] if self._trained else []


def _name(data: DataChoice) -> str:
    return Path(data.source).name
