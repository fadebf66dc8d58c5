import threading
from concurrent.futures import Future

from memwell_daemon.runtime.foreground import Foreground


def test_a_call_that_never_ends_does_not_starve_background_work():
    calls = Foreground(turn_s=0)
    calls.add(Future())
    waiter = threading.Thread(target=calls.wait, daemon=True)
    waiter.start()
    waiter.join(60)
    assert not waiter.is_alive()
