import numpy as np

from vizpar.learn.network import Network
from vizpar.machines.choice import MachineChoice
from vizpar.machines.job import Job
from vizpar.machines.maspar.machine import MasParMachine


def job_for(layers, patterns, output="sigmoid", scale=1.0, **settings):
    rng = np.random.default_rng(patterns)
    X = (scale * rng.standard_normal((patterns, layers[0]))).astype(np.float32)
    D = rng.random((patterns, layers[-1]), np.float32) * np.float32(
        scale if output == "linear" else 1
    )
    usual = {"rate": 0.05 if output == "linear" else 1.0, "momentum": 0.5, "sweeps": 3}
    return Job(Network(layers, seed=1, output=output), X, D, **(usual | settings))


def machine_for(layers, patterns, side, source=None, **settings):
    job = job_for(layers, patterns, **settings)
    return MasParMachine(job, MachineChoice(grid=side), source and "test.mpl", source)
