"""Shared by the tests of the toy machine and the toy rule."""

import json

from vizpar.cli.main import main


def printed(capsys, line):
    assert main([*line.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def pick(picker, value):
    picker.show_value(value)
    picker.activated.emit(picker.currentIndex())
