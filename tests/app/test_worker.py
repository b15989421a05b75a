import os
import time
from functools import partial

import pytest

from trailpen.app.errors import InputError
from trailpen.app.operations.demo import build_demo
from trailpen.app.worker import Cancelled, Job, Worker


def count(progress):
    for step in range(1000):
        progress("Counting", step / 1000)
        time.sleep(0.01)


def die(progress):
    os._exit(1)


def answer(progress):
    return 42


@pytest.fixture
def worker():
    worker = Worker()
    yield worker
    worker.close()


def test_the_worker_carries_on_after_a_cancel_a_refusal_and_its_own_death(worker, study):
    outcomes = []
    first = Job(count, outcomes.append, outcomes.append, lambda step, share: worker.cancel(first))
    worker.submit(first)
    for work in (partial(build_demo, study.access.folder), die, answer):
        worker.submit(Job(work, outcomes.append, outcomes.append))
    while worker.is_busy:
        worker.poll()
        time.sleep(0.01)
    assert [type(outcome) for outcome in outcomes] == [Cancelled, InputError, RuntimeError, int]
