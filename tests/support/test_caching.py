import threading

from vizpar.support.caching import cached_property


class Slow:
    def __init__(self, work):
        self.work = work

    @cached_property
    def value(self):
        return self.work()


def test_it_is_computed_once():
    slow = Slow(iter([1, 2]).__next__)
    assert slow.value == slow.value == 1


def test_one_instance_does_not_wait_for_another():
    started, finish = threading.Event(), threading.Event()
    busy = Slow(lambda: started.set() or finish.wait(30))
    thread = threading.Thread(target=lambda: busy.value)
    thread.start()
    started.wait()
    assert Slow(lambda: 3).value == 3
    finish.set()
    thread.join()
    assert busy.value is True
