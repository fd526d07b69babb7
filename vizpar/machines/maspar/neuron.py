"""One PE's part in the training, read from the variables of the host's convention."""

import numpy as np

from vizpar.machines.job import Job
from vizpar.machines.maspar.convention import BACKWARD, FORWARD, REDUCE, UPDATE
from vizpar.machines.placement import NeuronStory, Placement, Reals
from vizpar.timeline.frame import Frame

_TERMS_SHOWN = 3


def story_of(frame: Frame, job: Job, placement: Placement, node: int) -> NeuronStory | None:
    """None for a PE in no network."""
    if placement.network[node] < 0:
        return None
    inputs, *hidden, outputs = job.network.layers
    members = np.flatnonzero(placement.network == placement.network[node])
    members = members[np.argsort(placement.neuron[members])]
    unit, slice_ = int(placement.neuron[node]), frame.scope.slice
    pattern = -1 if slice_ is None else int(placement.pattern(slice_)[node])

    def held(name: str, count: int, pe: int = node) -> Reals:
        found = np.full(count, np.nan)
        if (variable := frame.variables.get(name)) and variable.plural:
            values, known = (part.ravel()[:count] for part in variable.on_node(pe))
            found[: len(values)] = np.where(known, values, np.nan)
        return found

    def across(name: str, count: int) -> Reals:
        variable = frame.variables.get(name)
        if not (variable and variable.plural and len(variable.shape) == 1):
            return np.full(count, np.nan)
        planes = (variable.plane((fold,)) for fold in range(variable.shape[0]))
        folds = [np.where(known, values, np.nan)[members] for values, known in planes]
        return np.concatenate(folds)[:count]

    x, v, w = held("x", inputs, int(members[0])), held("v", inputs + 1), held("w", outputs)
    if hidden:
        layers = [x, across("h", hidden[0]), held("o", outputs, int(members[0]))]
    else:
        layers = [x, across("o", outputs)]
    if pattern < 0 or frame.scope.phase not in (FORWARD, BACKWARD):
        # What the PEs still hold belongs to an earlier pattern.
        for values in layers[1:] if pattern >= 0 else layers:
            values[:] = np.nan
    name = "h" if hidden else "o"
    own, phase = held(name, 1)[0], frame.scope.phase
    if unit >= job.network.layers[1]:
        equation = ["This PE has no neuron of the first layer."]
    elif phase in (REDUCE, UPDATE):
        leader = int(((placement.network == 0) & (placement.neuron == unit)).argmax())
        equation = _update_equation(job, phase, v[0], held("dv", 1)[0], held("dv", 1, leader)[0])
    elif pattern < 0:
        equation = ["This network has no pattern to work on just now."]
    elif phase == BACKWARD and hidden:
        deltas = held("delta_o", outputs)
        delta = own * (1 - own) * (w @ deltas)
        equation = [
            "δ = h (1 − h) Σ w·δo",
            f"   = {_n(own)} × {_n(1 - own)} × ({_terms(w, deltas)}) = {_n(delta)}",
        ]
    elif phase == BACKWARD:
        miss, slope = job.D[pattern, unit] - own, job.network.activations[1].slope(own)
        equation = [
            "δ = (d − o) × slope",
            f"   = ({_n(job.D[pattern, unit])} − {_n(own)}) × {_n(slope)} = {_n(miss * slope)}",
        ]
    else:
        mine = held("x", inputs)
        net, linear = v[:-1] @ mine + v[-1], not hidden and job.network.output == "linear"
        squash, result = "" if linear else "σ", job.network.activations[not hidden].apply(net)
        equation = [
            f"{name} = {squash}(Σ v·x + bias)",
            f"   = {squash}({_terms(v[:-1], mine)} + {_n(v[-1])}) = {_n(result)}",
        ]
    return NeuronStory(pattern, unit, layers, v[:-1], w if hidden else w[:0], equation)


def _update_equation(job: Job, phase: str, weight: float, own: float, summed: float) -> list[str]:
    if phase == REDUCE:
        return [
            "dv = the sum, over all networks, of the change that each wants",
            f"For its first weight, this PE holds {_n(own)} and network 0 holds {_n(summed)}.",
        ]
    return [
        f"v ← v + {_n(job.rate)} / {len(job.X):,} × dv + {_n(job.momentum)} × the last change",
        f"Its first weight is now {weight:.5g}, and network 0 holds dv = {_n(summed)}.",
    ]


def _terms(weights: Reals, values: Reals) -> str:
    pairs = zip(weights[:_TERMS_SHOWN], values, strict=False)
    more = " + …" if len(weights) > _TERMS_SHOWN else ""
    return " + ".join(f"{_n(weight)} × {_n(value)}" for weight, value in pairs) + more


def _n(value: float) -> str:
    return "?" if np.isnan(value) else f"{value:.3g}".replace("-", "−")
