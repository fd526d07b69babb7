"""Seeded ways to damage a file, for the tests of every reader.

Set VIZPAR_FUZZ=50 to try fifty times as many.
"""

import copy
import os
import random
from collections import Counter

ODD_VALUES = [
    *(0, 1, -1, 2, 3, 7, 129, 2**31, -(2**31) - 1, 2**63, 10**30),
    *(0.5, -0.5, 1e-320, 1e39, 1e308, float("nan"), float("inf")),
    *("", " ", "nan", "-1", "1e999", "9" * 5000, "../x", "\0", "é\n\u202e", "lm", "fpga", "update"),
    *(None, True, [], {}, [0], [[]], [-1, 2**40], {"x": 1}),
]


def tally(outcome, count):
    """Counts what `outcome(seed)` returns, over that many seeds."""
    found = Counter()
    for seed in range(count * int(os.environ.get("VIZPAR_FUZZ", "1"))):
        try:
            found[outcome(seed)] += 1
        except BaseException as error:
            error.add_note(f"With seed {seed}")
            raise
    return found


def with_odd_fields(content, seed):
    """Parsed JSON or TOML, with one or two of its parts replaced, removed or repeated."""
    rng, content = random.Random(seed), copy.deepcopy(content)
    for _ in range(rng.choice([1, 1, 2])):
        holder, key = rng.choice(list(_places(content, rng)))
        alike = [value for value in ODD_VALUES if type(value) is type(holder[key])]
        choice = rng.random()
        if choice < 0.1:
            del holder[key]
        elif choice < 0.2 and isinstance(holder, list):
            holder.append(copy.deepcopy(holder[key]))
        else:  # A value of the right type gets further.
            holder[key] = copy.deepcopy(rng.choice(alike if choice < 0.8 and alike else ODD_VALUES))
    return content


def with_odd_bytes(content, seed):
    """Bytes that are cut short, overwritten, lengthened or moved about."""
    rng, content = random.Random(seed), bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at, other = (rng.randrange(len(content) + 1) for _ in range(2))
        marks = bytes([rng.choice(b'",;\t\n\r{}[]%@-.e90')])
        put = rng.choice([b"", rng.randbytes(1), marks, marks * 40, content[other : other + 20]])
        content[at : at + rng.choice([0, 1, 1, len(put), len(put), 8, 10**6])] = put
    return bytes(content)


def _places(content, rng):
    """A long list counts for no more than a short one."""
    if isinstance(content, dict):
        keys = list(content)
    else:
        keys = rng.sample(range(len(content)), min(len(content), 3))
    for key in keys:
        yield content, key
        if isinstance(content[key], dict | list):
            yield from _places(content[key], rng)
