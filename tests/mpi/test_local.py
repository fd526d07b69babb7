"""Reading what launchers print, and counting cores. No ranks are started."""

from subprocess import CompletedProcess

import pytest

from vizpar.mpi import local
from vizpar.support.errors import VizparError

RULE = "-" * 74
ABORTED = f"{RULE}\nMPI_ABORT was invoked on rank 0\n\nNOTE: more words\n{RULE}\n"


def measure_with(monkeypatch, status, output, errors):
    monkeypatch.setattr(local, "run", lambda *_: CompletedProcess([], status, output, errors))
    return local.measure(2, local.Timings(()))


@pytest.mark.parametrize(
    ("output", "errors", "cause"),
    [
        ("", f"vizpar: There is not enough memory.\n{ABORTED}", "There is not enough memory."),
        (
            "",
            f"Traceback:\n  File 'a.py'\nImportError: no libmpi\n{ABORTED}",
            "ImportError: no libmpi",
        ),
        ("", f"{RULE}\nNot enough\nslots.\n\nA long lecture.\n{RULE}\n", "Not enough slots."),
        (
            "\n=====\n=   BAD TERMINATION\n=   EXIT CODE: 9\n=====\n",
            "",
            "BAD TERMINATION EXIT CODE: 9",
        ),
        ("", "", "its exit status was 9."),
    ],
)
def test_a_failure_names_its_cause(monkeypatch, output, errors, cause):
    with pytest.raises(VizparError) as failure:
        measure_with(monkeypatch, 9, output, errors)
    assert str(failure.value) == f"The real run failed: {cause}"


def test_timings_are_found_among_other_output(monkeypatch):
    output = "[1.5] [vm:7] UCX WARN a\r\n[0.25, 1e-06]\r\n[1.6] [vm:7] UCX WARN b\r\n\x1b[0m"
    assert measure_with(monkeypatch, 0, output, "") == [0.25, 1e-6]


@pytest.mark.parametrize(("physical", "allowed", "cores"), [(4, 8, 4), (8, 2, 2), (None, 6, 6)])
def test_hardware_threads_are_not_cores(monkeypatch, physical, allowed, cores):
    psutil = pytest.importorskip("psutil")
    monkeypatch.setattr(psutil, "cpu_count", lambda logical=True: 16 if logical else physical)
    monkeypatch.setattr("vizpar.learn.threads.thread_count", lambda _: allowed)
    assert local.core_count() == cores
