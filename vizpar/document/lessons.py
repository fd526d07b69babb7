"""Lessons: TOML files of scenes, which a teacher can copy and edit."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from vizpar.document.examples import EXAMPLES, example_program
from vizpar.document.saved import Saved, check_version, converted
from vizpar.machines.choice import encode_hook
from vizpar.support.errors import InputError
from vizpar.support.files import read_text, replacing
from vizpar.support.resources import resource

SUFFIX, VERSION = ".toml", 1
_MAX_BYTES = 2**26


@dataclass(frozen=True)
class Scene(Saved):
    caption: str = ""  # {names} are filled in from the run
    question: str = ""  # put to the class before the scene is revealed
    example: str = ""  # a bundled program, in place of `experiment.program`
    check: bool = False  # runs Check against serial
    trace: bool = False  # asks where the painted value on the picked node came from


@dataclass(frozen=True)
class Lesson:
    title: str
    scenes: tuple[Scene, ...]
    today: str = ""  # what the idea is called now, shown after the last scene


def bundled_lessons() -> list[Path]:
    return sorted(resource("lessons").glob(f"*{SUFFIX}"))


def title_of(path: Path) -> str:
    return str(_content(path).get("title", path.stem))


def load_lesson(path: Path) -> Lesson:
    """Each scene starts from the lesson's `[every_scene]`, and replaces what it names."""
    content = _content(path)
    check_version(path, content.pop("version", None), VERSION)
    common, scenes = content.pop("every_scene", {}), content.get("scenes")
    if not isinstance(scenes, list) or not scenes:
        raise InputError(f"{path.name} has no [[scenes]].")
    content["scenes"] = [_merged(common, scene) for scene in scenes]
    lesson = converted(content, Lesson, path.name)
    return replace(lesson, scenes=tuple(map(_with_example, lesson.scenes)))


def add_scene(path: Path, scene: Scene) -> None:
    """Appends, so that the teacher's own comments and layout stay as they are."""
    if path.exists():
        load_lesson(path)
        text, common = read_text(path, _MAX_BYTES), _content(path).get("every_scene", {})
    else:
        text, common = tomli_w.dumps({"version": VERSION, "title": path.stem}), {}
    # What the lesson sets for every scene has to be spelt out, even where it is the default.
    default = _merged(msgspec.to_builtins(Scene(), enc_hook=encode_hook), common)
    fields = _differences(msgspec.to_builtins(scene, enc_hook=encode_hook), default)
    fields = {"caption": scene.caption, **fields}
    body = tomli_w.dumps({"scenes": fields}).replace("[scenes]", "[[scenes]]", 1)
    with replacing(path) as file:
        file.write(f"{text.rstrip()}\n\n{body}".encode())


def _content(path: Path) -> dict[str, Any]:
    text = read_text(path, _MAX_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not a lesson that can be read: {error}.") from None


def _merged(common: object, own: object) -> Any:
    if not (isinstance(common, dict) and isinstance(own, dict)):
        return own
    return common | {key: _merged(common.get(key), value) for key, value in own.items()}


def _differences(given: Any, default: object) -> Any:
    """TOML has no null, so a missing key stands for it."""
    if isinstance(given, list | tuple):
        return [_differences(item, None) for item in given]
    if not isinstance(given, dict):
        return given
    default = default if isinstance(default, dict) else {}
    return {
        key: _differences(value, default.get(key))
        for key, value in given.items()
        if value is not None and (key not in default or value != default[key])
    }


def _with_example(scene: Scene) -> Scene:
    if not scene.example:
        return scene
    files = [example.file for example in EXAMPLES]
    if scene.example not in files:
        raise InputError(
            f"There is no example “{scene.example[:40]}”. Choose from {', '.join(files)}."
        )
    return replace(
        scene, experiment=replace(scene.experiment, program=example_program(scene.example))
    )
