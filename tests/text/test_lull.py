import threading
from concurrent.futures import Future

from memwell_daemon.runtime.lull import Lull


def test_a_call_that_never_ends_does_not_starve_background_work():
    lull = Lull(spell_s=0)
    lull.disturb(Future())
    waiter = threading.Thread(target=lull.wait, daemon=True)
    waiter.start()
    waiter.join(60)
    assert not waiter.is_alive()
