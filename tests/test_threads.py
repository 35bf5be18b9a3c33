import itertools
import threading

import pytest

from gvae_tf import threads
from gvae_tf.threads import in_threads


def test_results_keep_their_order_when_a_later_item_ends_first(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    second_ended = threading.Event()

    def work(item):
        return second_ended.set() if item else second_ended.wait(30)

    assert list(in_threads(work, range(2))) == [True, None]


def test_endless_items_are_read_only_a_few_ahead_and_a_fault_ends_the_work():
    items = itertools.count(-10)
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda item: 1 / item, items))
    assert next(items) <= 1 + threads.MOST_THREADS
