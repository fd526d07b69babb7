"""The rules that update inside a sweep, with their error pass, against JAX without one."""

from tests.benchmarks import racing
from vizpar.learn.rules import Rule

RULES = {
    "Per-pattern": Rule("pattern", racing.RATE),
    "Pipelined": Rule("pipelined", racing.RATE),
    "Groups of 4": Rule("minibatch", racing.RATE, batch_size=4),
    "Groups of 32": Rule("minibatch", racing.RATE, batch_size=32),
}


def compare():
    from tests.benchmarks import rivals

    racing.print_heading("µs a sweep on two cores: vizpar / JAX", "Network × patterns", *RULES)
    ratios = {title: [] for title in RULES}
    for shape in [racing.PAPER, *racing.OTHER_SHAPES]:
        groups = {title: rule.group_size(shape[1]) for title, rule in RULES.items()}
        peers = {
            (group, name): run
            for group in set(groups.values())
            for name, run in rivals.jax_online(shape, group).items()
        }
        own = {title: racing.ours(shape, rule) for title, rule in RULES.items()}
        times = racing.race(own | peers, rounds=5, lap_seconds=0.02)
        cells = []
        for title, group in groups.items():
            # JAX can be slower in small groups than singly, and is not held to that.
            best = min(times[key] for key in peers if key[0] in (1, group))
            ratios[title].append(ratio := best / times[title])
            cells.append(f"{times[title] * 1e6:.1f} / {best * 1e6:.1f} = {ratio:.2f}×")
        racing.print_row(racing.describe(shape), *cells)
    print()
    for title, column in ratios.items():
        racing.print_summary(title, column)
    racing.print_summary("All", [ratio for column in ratios.values() for ratio in column])


def main():
    racing.on_cores(2, compare)
