import csv
import json

import pytest

from vizpar.cli.main import main


def rows(capsys, *words):
    assert main(["scale", "--json", *words]) == 0
    return json.loads(capsys.readouterr().out)["rows"]


def test_a_table_is_swept_and_exported(tmp_path, capsys):
    table, results = tmp_path / "own.csv", tmp_path / "results.csv"
    table.write_text(
        "a,b,kind\n" + "".join(f"{i % 7}.5,{i % 5}.1,{'xy'[i % 2]}\n" for i in range(60))
    )
    printed = rows(capsys, str(table), "--hidden", "4", "--nodes", "12", "--csv", str(results))
    saved = list(csv.DictReader(results.read_text("utf-8-sig").splitlines()))
    assert [int(row["processors"]) for row in saved] == list(range(1, 13))
    assert [float(row["seconds"]) for row in saved] == [row["seconds"] for row in printed]
    assert main(["scale", str(table), "--csv", str(table)]) == 2
    assert table.read_text().startswith("a,b,kind")


def test_options_reach_the_model(capsys):
    default, slow = (rows(capsys, "--values", "4", *w)[0] for w in ([], ["--latency", "1"]))
    assert slow["communicating"] == pytest.approx(6, rel=0.01) and default["communicating"] < 0.01
    assert {
        row["processors"] for row in rows(capsys, "--mesh", "2,2,8", "--against", "hidden")
    } == {32}
    assert rows(capsys, "--machine", "fpga")[1]["speed_up"] == pytest.approx(2.03, rel=1e-3)


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ([], "The greatest speed-up is"),
        (["--map"], "Efficiency on 8 processors"),
        (["--compare", "collectives"], "recursive-doubling"),
        (["--compare", "machines", "--hidden", "8", "--grid", "16"], "master-worker"),
    ],
)
def test_each_view_prints_modelled_times(words, shown, capsys):
    assert main(["scale", *words]) == 0
    printed = capsys.readouterr().out
    assert shown in printed and "modelled" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--rule", "pattern"], "cannot run the rule"),
        (["--values", "999"], "at most 256"),
        (["--patterns", "0"], "number of patterns"),
        (["--machine", "quadrics", "--link", "gigabit"], "--link needs --machine cluster"),
        (["--compare", "machines", "--slowdown", "3"], "--slowdown needs --straggler"),
        (["--compare", "machines", "--grid", "4", "--straggler", "20"], "straggler's rank"),
        (["--compare", "machines", "--grid", "4", "--link", "calibrated"], "vizpar calibrate"),
        (["--values", "0,2"], "1 or more"),
        (["--latency", "nan"], "finite number"),
        (["--straggler", "300"], "straggler's rank"),
    ],
)
def test_unusable_options_get_one_message(words, message, capsys):
    assert main(["scale", *words]) == 2
    assert message in capsys.readouterr().err
