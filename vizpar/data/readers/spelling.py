"""How people and programs write numbers, gaps and dates in a cell."""

import re
import unicodedata

# GAPS are gaps in any column. The other NUMBER_GAPS could be labels, so only among numbers.
GAPS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "#N/A"]
    + [f"#{error}" for error in ("DIV/0!", "VALUE!", "REF!", "NUM!", "NAME?", "NULL!")]
)
NUMBER_GAPS = frozenset(
    [gap.lower() for gap in GAPS] + ["-", "--", "–", "—", ".", "..", "none", "missing", "n.a."]
)
PADDING = " \t\r\n\0\xa0\ufeff\u200b"
COMMENT = r"^(#(\s|#|$)|```|//\s)"
# A currency or per cent sign beside the number.
SIGN = r"[$€£¥₹]\s?|\s?[$€£¥₹%]$"
# An accountant's negative number: (456), ($456.00), $(456.00) or (4.5)%.
BRACKETED = r"^([$€£¥₹]?) ?\(([^()+-]+)\)( ?[$€£¥₹%]?)$"
# A number and its unit, such as "39.1 mm".
WITH_UNIT = r"^([+\-−]?[0-9]+(?:[.,][0-9]+)*) ?([A-Za-zµμ°℃][A-Za-z/²³]{0,11})$"
# Either a number with three decimals, or one with a thousands mark.
AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
AMBIGUOUS_WITH_SIGNS = r"^[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DURATION = r"\d{1,4}:\d\d(?::\d\d)?(?:[.,]\d+)?"
TIME = rf"{DURATION}\s?(?:[ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d{4}[-/]\d\d?|\d\d?/\d{4}"
    rf"|\d{{4}}[- ]?[qmw]\d\d?|(?:\d{{1,4}}[-. ]+)?{_MONTH}[-, ]+(?:\d\d?,? )?\d{{2,4}}"
)
DATE = rf"(?i)^(?:(?:{_DAY})(?:[t ]{TIME})?|{TIME})$"


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def number_pattern(mark: str) -> str:
    """Numbers whose decimal mark is `mark`, with or without thousands marks."""
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{other_mark(mark)} '’][0-9]{{3}})+|[0-9]+)"
    return rf"^[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_ANY_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}|^[+-]?[iI]nf(inity)?$")


def is_gap(cell: str) -> bool:
    return cell.lower() in NUMBER_GAPS


def is_number(cell: str) -> bool:
    if _ANY_NUMBER.match(cell):
        return True
    plain = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if not re.fullmatch(r"\(\d+\)", plain):  # In a heading, (1) and (2) number the columns.
        plain = re.sub(BRACKETED, r"-\1\2\3", plain)
    return bool(_ANY_NUMBER.match(re.sub(SIGN, "", plain)))


def has_unit(cell: str) -> bool:
    return bool(re.match(WITH_UNIT, cell))


def is_date(cell: str) -> bool:
    return bool(re.match(DATE, cell))
