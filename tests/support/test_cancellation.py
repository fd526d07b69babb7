import threading

from vizpar.support.cancellation import CancelToken, checkpoint, sleep, uninterrupted
from vizpar.support.scheduler import Priority, Scheduler


def test_an_inner_token_leaves_only_its_own_block():
    reached = []
    with CancelToken():
        with CancelToken(lambda: True):
            checkpoint()
            reached.append("inner")
        checkpoint()
        reached.append("outer")
    assert reached == ["outer"]


def test_an_outer_token_passes_inner_tokens_and_error_handlers():
    reached = []
    with CancelToken() as outer:
        with CancelToken():
            outer.cancel()
            try:
                checkpoint()
            except Exception:
                reached.append("handler")
        reached.append("after")
    checkpoint()
    assert not reached


def test_uninterrupted_work_finishes_and_is_then_stopped():
    reached = []
    with CancelToken(lambda: True):
        with uninterrupted():
            checkpoint()
            reached.append("inside")
        checkpoint()
        reached.append("after")
    assert reached == ["inside"]


def test_a_later_job_wakes_and_replaces_a_sleeping_one():
    scheduler, done, began = Scheduler("test"), [], threading.Event()
    slow = CancelToken()
    scheduler.submit(lambda: (began.set(), sleep(600), done.append(1)), Priority.REPLACEABLE, slow)
    began.wait()
    scheduler.submit(lambda: done.append(2), Priority.ESSENTIAL, CancelToken())
    scheduler.close()
    assert done == [2] and slow.cancelled and not scheduler.busy


def test_cancelling_and_closing_spare_only_essential_jobs():
    scheduler, done, gate = Scheduler("test"), [], threading.Event()
    scheduler.submit(gate.wait, Priority.ESSENTIAL, CancelToken())
    for priority in (Priority.QUEUED, Priority.ESSENTIAL, Priority.REPLACEABLE):
        scheduler.submit(lambda p=priority: done.append(p), priority, CancelToken())
    scheduler.cancel()
    gate.set()
    scheduler.close()
    late = CancelToken()
    scheduler.submit(lambda: done.append("late"), Priority.ESSENTIAL, late)
    assert done == [Priority.ESSENTIAL] and late.cancelled
