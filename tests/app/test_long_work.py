import threading
import time

import pytest

from tests.commands import result
from trailpen.app.study.long_work import all_or_nothing
from trailpen.app.study.participants import Participant, list_participants, save_participant
from trailpen.app.study.study import Study


@pytest.mark.parametrize("preview", [False, True])
def test_a_block_starts_during_long_work_which_then_begins_again(study, preview):
    begun, recorded, attempts = threading.Event(), threading.Event(), []

    def import_slowly():
        def work(progress):
            attempts.append(own.db.run("SELECT status FROM blocks"))
            save_participant(own, Participant("IMPORTED"))
            begun.set()
            while not recorded.is_set():
                progress("Working", 0.5)
                time.sleep(0.01)

        with Study(study.access) as own:
            all_or_nothing(own, work, lambda step, share: None, preview)

    thread = threading.Thread(target=import_slowly)
    thread.start()
    begun.wait()
    try:
        source = ("--sheet", "shape-A", "--source", "simulate:mci", "--speed", 50)
        block = result("record", "--study", study.access.folder, "--participant", "LIVE", *source)
    finally:
        recorded.set()
        thread.join()
    assert block["completed"]
    assert not any(row["status"] == "recording" for rows in attempts for row in rows)
    assert [person.code for person in list_participants(study)] == (
        ["LIVE"] if preview else ["IMPORTED", "LIVE"]
    )
