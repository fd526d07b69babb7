import subprocess
import sys

import numpy as np
import pytest

from vizpar.data.choice import DataChoice
from vizpar.data.encoding import class_indices
from vizpar.data.problems import BUNDLED, load_problem
from vizpar.support.errors import InputError
from vizpar.support.resources import resource

# Training patterns, test patterns, inputs, outputs.
SHAPES = {
    "digits7": (1188, 609, 7, 10),
    "digits": (1188, 609, 64, 10),
    "landsat": (4435, 2000, 36, 6),
    "concrete": (772, 249, 8, 1),
    "sunspots": (224, 74, 11, 1),
    "xor": (4, 0, 2, 1),
    "circles": (300, 100, 2, 1),
    "spirals": (300, 100, 2, 1),
    "noisy-digits": (7800, 2000, 64, 10),
    "made-up": (1188, 297, 7, 10),
}


@pytest.mark.parametrize("name", BUNDLED)
def test_shapes(name):
    problem = load_problem(DataChoice(name), 3)
    patterns, tests, inputs, outputs = SHAPES[name]
    arrays = problem.X, problem.D, problem.X_test, problem.D_test
    assert [array.shape for array in arrays] == [
        (rows, columns) for rows in (patterns, tests) for columns in (inputs, outputs)
    ]
    assert all(array.dtype == np.float32 and array.flags.c_contiguous for array in arrays)
    assert (len(problem.input_names), len(problem.output_names)) == (inputs, outputs)
    assert not set(problem.rows) & set(problem.test_rows)
    assert not set(map(bytes, problem.X)) & set(map(bytes, problem.X_test))


def test_digits7_is_the_principal_components_of_its_own_pictures():
    problem = load_problem(DataChoice("digits7"), 1)
    pixels = problem.pictures.reshape(-1, 64).astype(float)
    components = np.linalg.svd(pixels - pixels.mean(0), full_matrices=False)[0][:, :7] * 1188**0.5
    np.testing.assert_allclose(np.abs(problem.X), np.abs(components), atol=1e-4)
    raw = np.loadtxt(resource("datasets", "digits.csv"), delimiter=",", skiprows=1)
    np.testing.assert_array_equal(class_indices(problem.D), raw[problem.rows, -1])
    np.testing.assert_array_equal(pixels * 16, raw[problem.rows, :-1])


def test_noisy_digits_have_15_per_cent_of_their_pixels_flipped():
    problem = load_problem(DataChoice("noisy-digits"))
    digits = class_indices(problem.D)
    glyphs = np.array([problem.pictures[digits == digit].mean(0) > 0.5 for digit in range(10)])
    assert (problem.pictures != glyphs[digits]).mean() == pytest.approx(0.15, abs=0.005)
    assert len(np.unique(glyphs, axis=0)) == 10


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 3, 2), (4, 20, 10), (500, 70, 1)])
def test_made_up_data_has_any_shape_and_says_what_it_is(shape):
    problem = load_problem(DataChoice("made-up", shape=shape))
    assert (*problem.X.shape, problem.D.shape[1]) == shape
    assert "Made-up" in problem.title


def test_accuracy_and_confusion():
    problem = load_problem(DataChoice("xor"))
    outputs = np.array([[0.1], [0.9], [0.4], [0.2]], np.float32)
    assert problem.accuracy(outputs, problem.D) == 0.75
    assert problem.confusion(outputs, problem.D).tolist() == [[2, 0], [1, 1]]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        (DataChoice("digit"), "no file or bundled problem 'digit'.*digits7"),
        (DataChoice("landsat", targets=("1",)), "no choice of targets"),
        (DataChoice("made-up", shape=(10**9, 7, 1)), "over the limit"),
    ],
)
def test_refusals(choice, cause):
    with pytest.raises(InputError, match=cause):
        load_problem(choice)


def test_the_first_screen_needs_no_heavy_library():
    program = (
        "import sys; from vizpar.training.setup import *; prepare(Experiment()).job();"
        "print({'numba', 'polars', 'scipy', 'PyQt6'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
