import numpy as np
import pytest

import vizpar
from vizpar.support.resources import resource

MPL = """plural int place, half[2];
int total;
main() {
    place = 10 * iyproc + ixproc;
    if (ixproc < 2) half[1] = 7;
    total = reduceAdd32(place);
    printf("%d\\n", total);
    return 3;
}
"""


def test_an_mpl_file_gives_its_globals_by_y_and_x(tmp_path):
    (path := tmp_path / "places.mpl").write_text(MPL)
    result = vizpar.run(path, grid=4)
    expected = 10 * np.arange(4)[:, None] + np.arange(4)
    assert np.array_equal(result.variables["place"], expected)
    assert result.variables["half"][0, :, 1].tolist()[:2] == [7, 7]
    assert result.variables["total"] == expected.sum() == int(result.output)
    assert result.returned == 3 and result.cycles == pytest.approx(result.seconds / 70e-9, abs=1)
    assert {"place", "half", "total"} <= set(result.variables)


def test_a_tao_program_loads_and_saves_networks():
    source = (
        'network backprop net 2 1 endnetwork\nload net from "a"\nnet[1].bias[0] = 1\nsave net\n'
    )
    given = vizpar.Network([2, 1], 5)
    result = vizpar.run("mine.tao", source=source, networks={"a": given}, mesh=(1, 1, 3))
    assert result.networks["net"].flat().tolist() == [*given.flat()[:2], 1]
    assert result.variables["net_weights"].shape == (3, 3) and result.returned is None


def test_a_training_program_takes_the_commands_settings():
    path = resource("programs", "simd_bp.mpl")
    settings = {"data": "xor", "hidden": [3], "grid": 4, "rate": 1.0}
    short, long = (vizpar.run(path, sweeps=sweeps, **settings) for sweeps in (1, 30))
    assert long.variables["error"] < short.variables["error"]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("main() { oops; }", {}, "a.mpl:1"),
        ("main() { while (1); }", {"max_steps": 100}, "Still running after 100"),
        ("main() {}", {"grid": 2}, "grid must be"),
        ("main() {}", {"gird": 4}, "no option 'gird'"),
        ("main() {}", {"networks": {"a": 1}}, "vizpar.Network"),
    ],
)
def test_what_goes_wrong_is_raised(source, options, message):
    with pytest.raises(vizpar.VizparError, match=message):
        vizpar.run("a.mpl", source=source, **{"grid": 4} | options)
