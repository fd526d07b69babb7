"""Batch training against the fastest of JAX and NumPy, on one core and on two."""

from tests.benchmarks import racing
from vizpar.learn.rules import Rule


def compare(cores):
    from tests.benchmarks import rivals

    title = f"Batch on {cores} core(s), µs a sweep in the best of 7 laps"
    racing.print_heading(title, "Network × patterns", "vizpar", "Peer", "Ratio", "Fastest peer")
    ratios = []
    for shape in [racing.PAPER, *racing.OTHER_SHAPES]:
        contenders = {"vizpar": racing.ours(shape, Rule("batch", racing.RATE), cores)}
        times = racing.race(contenders | rivals.jax_batch(shape))
        own = times.pop("vizpar")
        times |= racing.race(rivals.numpy_batch(shape, cores), rest=0.1 * (cores - 1))
        best = min(times, key=times.get)
        ratios.append(times[best] / own)
        figures = f"{own * 1e6:.1f}", f"{times[best] * 1e6:.1f}", f"{ratios[-1]:.2f}×"
        racing.print_row(racing.describe(shape), *figures, best)
    print()
    racing.print_summary("Shapes after the first", ratios[1:])


def main():
    for cores in (1, 2):
        racing.on_cores(cores, compare, cores)
