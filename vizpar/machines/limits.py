"""Checks a machine's settings, which may have come from a file, without building it."""

from dataclasses import replace

from vizpar.machines.catalogue import machine_info
from vizpar.machines.choice import MachineChoice
from vizpar.machines.cluster.costs import ranks_for
from vizpar.machines.links import link_for
from vizpar.machines.tao.costs import mesh_for
from vizpar.simd.costs import clock_table
from vizpar.simd.grid import Grid


def check_choice(choice: MachineChoice) -> None:
    """Every kind's settings, since the kind can be changed at a click. Raises `InputError`."""
    Grid.square(choice.grid)
    clock_table(choice.clocks)
    mesh_for(choice.mesh)
    link_for(choice)
    has_ranks = machine_info(choice).name in ("cluster", "master-worker")
    ranks_for(choice if has_ranks else replace(choice, straggler=None))
