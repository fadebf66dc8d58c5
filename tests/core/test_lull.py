import threading

from memwell_daemon.core.lull import Lull


def test_writes_that_never_pause_do_not_starve_background_work():
    lull, is_over = Lull(), threading.Event()

    def write():
        while not is_over.wait(0.001):
            lull.disturb()

    threading.Thread(target=write).start()
    lull.disturb()
    waiter = threading.Thread(target=lull.wait)
    waiter.start()
    waiter.join(60)
    is_over.set()
    assert not waiter.is_alive()
