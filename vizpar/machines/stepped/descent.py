"""The change that a run starts from."""

from vizpar.learn.checks import Floats
from vizpar.machines.job import Job


def last_change(job: Job) -> Floats:
    return job.starting_change
