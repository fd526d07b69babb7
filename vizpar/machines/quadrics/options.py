"""What can be chosen about the Quadrics."""

from dataclasses import dataclass

from vizpar.machines.options import MachineOptions, option

MAX_NODES = 2048
MODELS = {"Q1": (2, 2, 2), "Q4": (2, 2, 8), "QH4": (8, 8, 8)}


def _meshes(now: "QuadricsOptions") -> dict[tuple[int, ...], str]:
    names = {mesh: f"{name}, " for name, mesh in MODELS.items()}
    return {mesh: names.get(mesh, "") + "×".join(map(str, mesh)) for mesh in (*names, now.mesh)}


@dataclass(frozen=True)
class QuadricsOptions(MachineOptions):
    mesh: tuple[int, int, int] = option(
        MODELS["Q1"],
        "Mesh",
        f"Nodes along x, y and z, up to {MAX_NODES:,} in all",
        limits=(1, MAX_NODES),
        choices=_meshes,
        sets_size=True,
        in_bar=True,
    )
