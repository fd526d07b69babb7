import pytest

from vizpar.document.lessons import load_lesson
from vizpar.document.staging import Thing
from vizpar.support.errors import InputError


def lesson_with(tmp_path, keys):
    path = tmp_path / "mine.toml"
    path.write_text(f'version = 2\ntitle = "Mine"\n[[scenes]]\n[[scenes]]\n{keys}\n')
    return load_lesson(path)


def test_a_mark_names_a_thing_and_finds_its_view(tmp_path):
    keys = 'show = ["error", "machine"]\nmarks = [{on = "PE 389"}, {on = "curve Per pattern"}]'
    scene = lesson_with(tmp_path, keys).scenes[1]
    assert [(mark.thing, mark.view_among(scene.show)) for mark in scene.marks] == [
        (Thing("pe", 389), "machine"),
        (Thing("curve", name="Per pattern"), "error"),
    ]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('show = ["machine"]\nmarks = [{on = "netwrok 5"}]', "“netwrok 5” cannot be marked"),
        ('show = ["machine"]\nmarks = [{on = "network five"}]', "network N"),
        ('show = ["machine"]\nmarks = [{on = "curve"}]', "curve TEXT"),
        ('show = ["machine"]\nmarks = [{on = "curve batch"}]', "is marked in error"),
        ('show = ["machine"]\nmarks = [{on = "rank 1", view = "gantt"}]', "is marked in gantt"),
        ('marks = [{on = "rank 1"}]', "`show` must name that"),
        ('show = ["mashine"]', "Watch has no view “mashine”"),
        ('show = ["figure"]', "Watch has no view “figure”"),
        ('show = ["machine", "error", "inside"]', "one view, or two"),
        ('show = ["machine", "machine"]', "one view, or two"),
        ('show = ["machine"]\nsplit = nan', "`split` must be"),
        ('view = {workspace = "scale"}\nquestion_shows = ["figure"]', "Watch has no view"),
    ],
)
def test_a_mistake_is_found_when_the_lesson_is_read(tmp_path, keys, words):
    with pytest.raises(InputError, match=f"mine.toml, scene 2: .*{words}"):
        lesson_with(tmp_path, keys)
