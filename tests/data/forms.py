"""Small tables for the tests, and a short way to read one."""

import zipfile
from xml.sax.saxutils import escape

import numpy as np

from vizpar.data.choice import DataChoice
from vizpar.data.reading import understand

NAMES = ["length", "größe", "colour", "kind"]


def clean_rows(count=40):
    random = np.random.default_rng(0)
    return [
        [
            round(float(random.normal(3 * (row % 3), 1)), 2),
            round(float(random.uniform(900, 4000)), 1),
            str(random.choice(["red", "pale blue", "green"])),
            ["ash", "elm", "oak"][row % 3],
        ]
        for row in range(count)
    ]


def as_text(rows, separator=",", end="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def save(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, content, **choices):
    return understand(DataChoice(str(save(folder, content)), **choices))


def roles(reading):
    """A letter for each column: i for input, T for target, - for ignored."""
    return "".join({"input": "i", "target": "T", "ignored": "-"}[c.role] for c in reading.columns)


def values(reading, index):
    return reading.table.columns[index].values.tolist()


def save_workbook(folder, sheets):
    """The least that makes an xlsx file, from {sheet name: rows}."""
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def relationships(*targets):
        listed = "".join(
            f'<Relationship Id="r{n}" Type="{links}/{kind}" Target="{target}"/>'
            for n, (kind, target) in enumerate(targets)
        )
        return f"<Relationships>{listed}</Relationships>"

    path = folder / "book.xlsx"
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", relationships(("officeDocument", "xl/workbook.xml")))
        listed = "".join(
            f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets)
        )
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{main}" xmlns:r="{links}"><sheets>{listed}</sheets></workbook>',
        )
        parts = [("worksheet", f"worksheets/{n}.xml") for n in range(len(sheets))]
        book.writestr("xl/_rels/workbook.xml.rels", relationships(*parts))
        for n, rows in enumerate(sheets.values()):
            body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(
                f"xl/worksheets/{n}.xml",
                f'<worksheet xmlns="{main}"><sheetData>{body}</sheetData></worksheet>',
            )
    return path
