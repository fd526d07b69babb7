"""Lessons: TOML files of scenes, which a teacher can copy and edit."""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vizpar.document.contents import Scene
from vizpar.document.examples import EXAMPLES, example_program
from vizpar.document.saved import VERSION, check_version, converted, to_plain, upgraded
from vizpar.support.errors import InputError
from vizpar.support.files import read_text, replacing
from vizpar.support.resources import resource

SUFFIX = ".toml"
_MAX_BYTES = 2**26
_SCENE_HEADING = re.compile(r"^\s*\[\[\s*scenes\s*\]\]", re.MULTILINE)


@dataclass(frozen=True)
class Lesson:
    title: str
    scenes: tuple[Scene, ...]
    today: str = ""  # what the idea is called now, shown after the last scene


def bundled_lessons() -> list[Path]:
    return sorted(resource("lessons").glob(f"*{SUFFIX}"))


def lesson_title(path: Path) -> str:
    return str(_parsed(path, read_text(path, _MAX_BYTES)).get("title", path.stem))


def load_lesson(path: Path) -> Lesson:
    return _lesson_in(path, read_text(path, _MAX_BYTES))


def add_scene(path: Path, scene: Scene) -> None:
    """Keeps the teacher's own comments and layout, and never leaves a file that cannot open."""
    import tomlkit  # Only writing needs it.

    # TOML has no null, so a scene could not undo `[every_scene]`. Its own version exempts it.
    added = {"caption": scene.caption, "version": VERSION, **_without_nulls(to_plain(scene))}
    if not path.exists():
        text = tomlkit.dumps({"version": VERSION, "title": path.stem, "scenes": [added]})
    else:
        text = read_text(path, _MAX_BYTES)
        _lesson_in(path, text)
        if _SCENE_HEADING.search(text):  # Far quicker than parsing the tables in earlier scenes.
            text = f"{text.rstrip()}\n\n{tomlkit.dumps({'scenes': [added]})}"
        else:
            whole: Any = tomlkit.parse(text)
            whole["scenes"].append(added)
            text = whole.as_string()
    if len(content := text.encode()) > _MAX_BYTES:
        raise InputError(
            f"This scene would take {path.name} over a lesson's limit of {_MAX_BYTES >> 20} MB. "
            "Use a smaller table, or save it as an experiment."
        )
    _lesson_in(path, text)
    with replacing(path) as file:
        file.write(content)


def _lesson_in(path: Path, text: str) -> Lesson:
    """A scene starts from `[every_scene]`, unless it has a `version` of its own."""
    content = _parsed(path, text)
    version, common = content.pop("version", None), content.pop("every_scene", {})
    check_version(path, version, VERSION)
    scenes = content.get("scenes")
    if not (isinstance(scenes, list) and scenes and all(isinstance(s, dict) for s in scenes)):
        raise InputError(f"{path.name} has no [[scenes]].")
    content["scenes"] = [
        upgraded(path, scene.pop("version"), scene)
        if "version" in scene
        else upgraded(path, version, _merged(common, scene))
        for scene in scenes
    ]
    lesson = converted(content, Lesson, path.name)
    for number, scene in enumerate(lesson.scenes):
        before = lesson.scenes[max(number - 1, 0)]
        try:
            scene.check_staging(scene.view.workspace, before.view.workspace)
        except InputError as error:
            raise InputError(f"{path.name}, scene {number + 1}: {error}") from None
    return replace(lesson, scenes=tuple(map(_with_example, lesson.scenes)))


def _parsed(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not a lesson that can be read: {error}.") from None


def _merged(common: object, own: object) -> Any:
    if not (isinstance(common, dict) and isinstance(own, dict)):
        return own
    return common | {key: _merged(common.get(key), value) for key, value in own.items()}


def _without_nulls(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_without_nulls, value))
    if isinstance(value, dict):
        return {key: _without_nulls(part) for key, part in value.items() if part is not None}
    return value


def _with_example(scene: Scene) -> Scene:
    if not scene.example:
        return scene
    files = [example.file for example in EXAMPLES]
    if scene.example not in files:
        raise InputError(
            f"There is no example “{scene.example[:40]}”. Choose from {', '.join(files)}."
        )
    experiment = replace(scene.experiment, program=example_program(scene.example))
    return replace(scene, experiment=experiment)
