"""Three desks work at random, and exchange bundles in any order, twice or late."""

import random
import shutil
import uuid
from contextlib import ExitStack, contextmanager, suppress
from datetime import date

import pytest

from tests.desks import picture
from trailpen.app.bundles.exchange import exchange
from trailpen.app.bundles.linking import link_desk
from trailpen.app.bundles.merging import merge_bundle
from trailpen.app.bundles.writing import write_bundle
from trailpen.app.errors import InputError
from trailpen.app.exports.selection import Choice
from trailpen.app.operations.corrections import correct
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.disagreements import open_disagreements, settle
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.joining import join_participants
from trailpen.app.study.participants import Participant, find_participant, list_participants, save_participant
from trailpen.app.study.study import Access, Study
from trailpen.app.study.verify import verify
from trailpen.app.study.visits import add_past_visit, move_visit, visits_of, withdraw_visit, withdrawn_visits

DETAILS = {"education": ["8", "12", ""], "hand": ["left", "right"], "born": ["1950", "1950-02-03", "1944"]}
ENTRIES = {
    "diagnosis": ["healthy", "mci", "ad", ""],
    "date": ["2021-03-04", "2022-05-06"],
    "a_time": ["40", "55", ">300", ""],
    "b_time": ["90", "120"],
    "mmse_total": ["24", "29", ""],
    "score": ["naming=20", "naming=", "fluency=11"],
    "note": ["Tired", ""],
}


class Clinic:
    def __init__(self, desks, folder, rng):
        self.desks, self.folder, self.rng = desks, folder, rng
        self.bundles, self.registered = [], 0
        #: By desk, the names of those whom it has erased or has seen erased.
        self.erased = [set() for _ in desks]
        #: Pseudonyms of people who withdrew consent. Nobody gives it again here.
        self.withdrew = set()

    def act(self):
        rng = self.rng
        at = rng.randrange(len(self.desks))
        desk, people = self.desks[at], list_participants(self.desks[at])
        deed = rng.choices(
            ["register", "visit", "detail", "entry", "withdraw", "move", "refuse", "join", "erase", "settle"],
            [2, 4, 3, 9, 1.5, 1.5, 0.7, 0.5, 0.7, 1],
        )[0]
        if deed == "register" or not people:
            self.registered += 1
            save_participant(desk, Participant(f"P{self.registered}", research_consent=True))
            return
        person, other = rng.choice(people), rng.choice(people)
        visits = visits_of(desk, person.id)
        with suppress(InputError):  # such as moving a visit to its own participant
            if deed == "detail":
                name = rng.choice([*DETAILS])
                correct(desk, person.id, None, {name: rng.choice(DETAILS[name])}, "Checked")
            elif deed == "refuse":
                save_participant(desk, person.with_consent(False))
                self.withdrew.add(person.code)
            elif deed == "join":
                join_participants(desk, other, person, "One person")
            elif deed == "erase":
                erase_participant(desk, person)
                self.erased[at].add(person.code)
            elif deed == "settle":
                self.settle(desk, most=1)
            elif deed == "visit" or not visits:
                add_past_visit(desk, person.id, date(2020, 1, 1 + rng.randrange(28)))
            elif deed == "entry":
                name = rng.choice([*ENTRIES])
                correct(desk, person.id, rng.choice(visits).id, {name: rng.choice(ENTRIES[name])}, "Checked")
            elif deed == "move":
                move_visit(desk, rng.choice(visits).id, other.id)
            elif gone := withdrawn_visits(desk, person.id):
                withdraw_visit(desk, gone[0].id, "It was right", withdrawn=False)
            else:
                withdraw_visit(desk, rng.choice(visits).id, "A slip")

    def settle(self, desk, most=None):
        for _ in range(most or len(open_disagreements(desk))):
            for disagreement in open_disagreements(desk)[:1]:
                settle(desk, disagreement, self.rng.randrange(len(disagreement.rivals)))

    def write(self, desk):
        path = self.folder / f"{len(self.bundles)}.bundle"
        self.bundles.append((path, write_bundle(desk, Choice(identified=True), path, everyone=True).key))
        return self.bundles[-1]

    def merge(self, at, bundle):
        self.erased[at].update(merge_bundle(self.desks[at], *bundle).erased_here)
        assert not any(find_participant(self.desks[at], code) for code in self.erased[at])

    def exchange_all(self):
        for at in (0, 1, 2, 0, 1):
            self.merge((at + 1) % 3, self.write(self.desks[at]))


@contextmanager
def opened_clinic(empty, folder, seed, count=3):
    with ExitStack() as stack:
        # Ids and times break ties, so they are seeded too. The desks' clocks run at random.
        patch, chance = stack.enter_context(pytest.MonkeyPatch.context()), random.Random(seed)
        patch.setattr("uuid.uuid4", lambda: uuid.UUID(int=chance.getrandbits(128)))
        patch.setattr("secrets.token_hex", lambda count: chance.randbytes(count).hex())
        patch.setattr(
            "trailpen.app.study.records.now", lambda _: f"2024-01-{chance.randint(10, 28)}T09:00:00+00:00"
        )
        copies = [shutil.copytree(empty.folder, folder / f"desk-{at}") for at in range(count)]
        desks = [stack.enter_context(Study(Access(copy, empty.user, empty.key))) for copy in copies]
        for desk in desks:
            desk.db.run("PRAGMA synchronous = OFF")
        yield Clinic(desks, folder, random.Random(seed))


def run(empty, folder, seed, steps=70):
    with opened_clinic(empty, folder, seed) as clinic:
        desks, rng = clinic.desks, clinic.rng
        for _ in range(steps):
            clinic.act()
            if rng.random() < 0.25:
                clinic.merge(rng.randrange(3), clinic.write(rng.choice(desks)))
            if clinic.bundles and rng.random() < 0.2:
                clinic.merge(rng.randrange(3), rng.choice(clinic.bundles))
        for bundle in rng.sample(clinic.bundles, len(clinic.bundles)):
            clinic.merge(rng.randrange(3), bundle)
        clinic.exchange_all()
        disputes = [sorted(key for one in open_disagreements(desk) for key in _rivals(one)) for desk in desks]
        assert disputes[0] == disputes[1] == disputes[2]
        while open_disagreements(desks[0]):
            clinic.settle(desks[0])
        clinic.exchange_all()
        settled = picture(desks[0])
        for at in range(3):
            clinic.merge(at, rng.choice(clinic.bundles))
        for desk in desks:
            assert picture(desk) == settled
            assert open_disagreements(desk) == []
            assert verify(desk).problems == []
            codes = {person.code: person.research_consent for person in list_participants(desk)}
            assert not codes.keys() & set().union(*clinic.erased)
            assert not any(codes.get(code) for code in clinic.withdrew)


def run_linked(empty, folder, seed, steps=50):
    with opened_clinic(empty, folder, seed) as clinic:
        desks, key = clinic.desks, ""
        (folder / "share").mkdir()
        for desk in desks:
            key = link_desk(desk, folder / "share", key).key
        for _ in range(steps):
            clinic.act()
            if clinic.rng.random() < 0.4:
                exchange(clinic.rng.choice(desks), merges=clinic.rng.random() < 0.8)
        for _ in range(2):
            for desk in desks * 3:
                assert exchange(desk).problems == []
            clinic.settle(desks[0])
        assert [exchange(desk).sent for desk in desks] == [0, 0, 0]
        assert picture(desks[0]) == picture(desks[1]) == picture(desks[2])
        assert not picture(desks[0]).keys() & set().union(*clinic.erased)


def run_with_site(empty, folder, seed, steps=70):
    """One desk sends default bundles, some filtered, to a site that merges them at random."""
    with opened_clinic(empty, folder, seed, count=2) as clinic:
        site, rng, sent = clinic.desks.pop(), clinic.rng, []
        (desk,) = clinic.desks
        choices = [Choice(), Choice(start=date(2020, 1, 15)), Choice(end=date(2020, 1, 15))]
        for step in range(steps):
            clinic.act()
            if rng.random() < 0.3:
                path = folder / f"{step}.bundle"
                sent.append((path, write_bundle(desk, rng.choice(choices), path).key))
            if sent and rng.random() < 0.3:
                merge_bundle(site, *rng.choice(sent[-4:]))
        clinic.settle(desk)
        last = folder / "last.bundle", write_bundle(desk, Choice(), folder / "last.bundle").key
        assert merge_bundle(site, *last).conflicts == []
        assert timelines(site) == timelines(desk)
        for bundle in rng.sample(sent, len(sent)):
            merge_bundle(site, *bundle)
            assert timelines(site) == timelines(desk)


def timelines(study):
    """By the random code of each consenting person, their visits' days from the first, and what they hold."""
    found = {}
    for person in list_participants(study):
        if person.research_consent and (visits := visits_of(study, person.id)):
            found[person.pseudonym] = {
                visit.id: (
                    (visit.day - visits[0].day).days,
                    visit.diagnosis,
                    visit.assessment,
                    {block.id: block.typed for block in blocks_of(study, visit.id)},
                )
                for visit in visits
            }
    return found


def _rivals(disagreement):
    return [(disagreement.field, rival.id) for rival in disagreement.rivals]


@pytest.mark.parametrize("seed", range(8))
def test_three_desks_end_alike_and_no_erased_person_returns(empty_study, tmp_path, seed):
    run(empty_study, tmp_path, seed)


@pytest.mark.parametrize("seed", range(3))
def test_three_linked_desks_end_alike_and_come_to_rest(empty_study, tmp_path, seed):
    run_linked(empty_study, tmp_path, seed)


@pytest.mark.parametrize("seed", range(5))
def test_another_site_ends_with_the_clinics_timelines(empty_study, tmp_path, seed):
    run_with_site(empty_study, tmp_path, seed)
