import pytest

from vizpar.document.examples import read_program
from vizpar.support.errors import InputError

TEXTS = [
    "int main() {}\n",
    "// é\nint main() {}\n",
    '// Größe, naïve × 2\nmain() { printf("½"); }\n',
]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_any_usual_encoding_and_line_end(tmp_path, encoding, end):
    path = tmp_path / "mine.mpl"
    for text in TEXTS:
        path.write_bytes(text.replace("\n", end).encode(encoding))
        assert (read_program(path).name, read_program(path).source) == ("mine.mpl", text)


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "gbk"])
def test_comments_in_another_code_page_leave_the_code_whole(tmp_path, encoding):
    (tmp_path / "a.mpl").write_bytes("// Сумма по строкам\nint main() {}\n".encode(encoding))
    assert read_program(tmp_path / "a.mpl").source.endswith("\nint main() {}\n")


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "Cannot read"), (bytes(range(256)) * 9, "not a text file"), (b" " * 2**21, "limit")],
    ids=["missing", "binary", "huge"],
)
def test_unusable_files(tmp_path, content, words):
    if content:
        (tmp_path / "a.mpl").write_bytes(content)
    with pytest.raises(InputError, match=words):
        read_program(tmp_path / "a.mpl")
