"""Writing a bundle for another desk or site."""

from dataclasses import dataclass
from pathlib import Path

from trailpen.app.bundles.packing import new_bundle, pack_identified, pack_pseudonymised
from trailpen.app.errors import InputError
from trailpen.app.exports.pseudonymiser import Pseudonymiser
from trailpen.app.exports.selection import Choice, select
from trailpen.app.files.disk import drafting_file
from trailpen.app.progress import Progress, quiet
from trailpen.app.study import keys
from trailpen.app.study.history import store_changes
from trailpen.app.study.log import log
from trailpen.app.study.marks import add_marks, all_marks
from trailpen.app.study.notices import notices_of
from trailpen.app.study.participants import find_participant
from trailpen.app.study.study import Study


@dataclass(frozen=True)
class BundleWritten:
    people: int
    visits: int
    without_consent: int
    key: str
    #: Typed names that were left out, with their values.
    unconfirmed_labels: list[str]


def write_bundle(
    study: Study,
    choice: Choice,
    path: Path,
    everyone: bool = False,
    replace: bool = False,
    progress: Progress = quiet,
) -> BundleWritten:
    """`everyone` takes in people without research consent, for another desk of the same clinic.

    Whatever the choice, every bundle carries all of the study's withdrawals and erasures.
    """
    if everyone and not choice.identified:
        raise InputError(
            "Only an identified bundle, for the clinic's own use, can hold people without consent."
        )
    db, key = study.db, keys.new_recovery_key()
    with drafting_file(path, replace) as draft:
        with new_bundle(study, draft, key) as bundle:
            selection, guard, notices = select(study, choice, everyone), Pseudonymiser(study), notices_of(db)
            add_marks(bundle, all_marks(db) if everyone else notices.erased, erased_at="")
            store_changes(bundle, notices.changes)
            people = {person.id: person for person in sorted(selection.people, key=lambda one: one.pseudonym)}
            visit_ids = {visit.id for visit in selection.visits}
            is_whole = everyone and not (choice.start or choice.end or choice.groups)
            person_ids = _all_chosen(study, choice) if is_whole else list(people)
            for done, person_id in enumerate(person_ids):
                progress("Packing the visits", done / len(person_ids))
                if choice.identified:
                    pack_identified(db, bundle, person_id, None if is_whole else visit_ids)
                else:
                    pack_pseudonymised(db, bundle, guard, people[person_id], visit_ids)
        with db.transaction():
            for person_id in person_ids:
                log(study, f"exported {'an identified' if choice.identified else 'a'} bundle", person_id)
    counts = len(person_ids), len(selection.visits), selection.without_consent
    return BundleWritten(*counts, key, sorted(guard.unconfirmed))


def has_more_than_visits(study: Study, choice: Choice, everyone: bool) -> bool:
    """Whether a bundle is worth writing even if no visit fits the choice."""
    notices = notices_of(study.db)
    return bool(notices.erased or notices.changes or (everyone and _all_chosen(study, choice)))


def _all_chosen(study: Study, choice: Choice) -> list[str]:
    """The ids of the chosen people, with or without a visit."""
    if not choice.participants:
        return [row[0] for row in study.db.run("SELECT id FROM participants ORDER BY pseudonym")]
    return sorted({person.id for code in choice.participants if (person := find_participant(study, code))})
