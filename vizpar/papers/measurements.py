"""The jobs that the papers timed, and what they found. It loads no kernels."""

from vizpar.machines.workload import Workload

MP1_JOB, MP1_SIDE, MP1_SECONDS = Workload((7, 100, 10), 1188), 128, 0.14  # a sweep

# Microseconds an iteration, by network and nodes: (for each pattern on a node, and besides).
QUADRICS_TIMES: dict[tuple[int, ...], dict[int, tuple[int, int]]] = {
    (20, 20, 10): {8: (467, 2135), 32: (464, 4373), 512: (467, 8958)},
    (20, 20, 20, 10): {8: (807, 3548), 32: (802, 7260), 512: (807, 14887)},
}
QUADRICS_MAX_PATTERNS = 50  # on a node

FPGA_JOB = Workload((2, 2, 1), 4, "pipelined")
FPGA_SWEEPS_A_SECOND, FPGA_SPEED_UP, FPGA_ON_HOLD = 180.16, 2.03, 0.25

FASTEST_WORKERS = {Workload((64, 10, 10), 7800): 4, Workload((7, 21, 1), 25_000): 5}
