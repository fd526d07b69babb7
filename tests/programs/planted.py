"""The lab's four bugs, as changes to SIMD-BP. `python -m tests.programs.planted` rewrites them."""

from vizpar.document.examples import example_program
from vizpar.support.resources import resource

CHANGES = {
    # A distance off by one.
    "lab_bug_1.mpl": ("xnetcS[WIDTH - 1].x[i]", "xnetcS[WIDTH].x[i]"),
    # An unmasked last slice: the networks without a pattern learn their previous one again.
    "lab_bug_2.mpl": (
        """            if (slice * NETWORKS + network < PATTERNS) {
                phase("broadcast");
                broadcast();
""",
        """            if (network < PATTERNS) {
                phase("broadcast");
                if (slice * NETWORKS + network < PATTERNS)
                    broadcast();
""",
    ),
    # A value never set.
    "lab_bug_3.mpl": ("plural float blame = 0;", "plural float blame;"),
    # A stale replica.
    "lab_bug_4.mpl": (
        "        weight[n] += change;\n",
        "        if (network < NETWORKS - 1)\n            weight[n] += change;\n",
    ),
}


def planted(file):
    right, (old, new) = example_program("simd_bp.mpl").source, CHANGES[file]
    assert right.count(old) == 1
    return right.replace(old, new)


if __name__ == "__main__":
    for file in CHANGES:
        resource("programs", file).write_text(planted(file), encoding="utf-8")
