"""Commands that keep a study safe: accounts, the log and backups."""

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trailpen.app.cli import terminal
from trailpen.app.cli.terminal import StudyOption, backed_up, open_study, print_json, tell
from trailpen.app.errors import USER_ERRORS, InputError

if TYPE_CHECKING:
    from trailpen.app.study.study import Study

User = Annotated[str | None, typer.Option(metavar="USER")]


def accounts(
    folder: StudyOption,
    add: User = None,
    change: Annotated[str | None, typer.Option(metavar="USER", help="Give them --roles instead.")] = None,
    roles: Annotated[str, typer.Option(help="Of examiner,clinician,researcher,administrator.")] = "",
    passphrase: Annotated[
        str | None, typer.Option("--passphrase-of", metavar="USER", help="Set a new one.")
    ] = None,
    remove: Annotated[str | None, typer.Option(metavar="USER", help="It changes the study's keys.")] = None,
    new_key: Annotated[bool, typer.Option("--new-recovery-key", help="The old one stops working.")] = False,
) -> None:
    """List a study's accounts, after the change given."""
    from trailpen.app.study import accounts as known
    from trailpen.app.study.keys import new_recovery_key

    def secret() -> str:
        return terminal.ask("TRAILPEN_NEW_PASSPHRASE", "New passphrase", secret=True, twice=True)

    if sum(map(bool, (add, change, passphrase, remove, new_key))) > 1:
        raise InputError("Make one change to the accounts at a time.")
    chosen, recovery_key = roles.replace(",", " ").split(), new_recovery_key() if remove or new_key else None
    with open_study(folder) as study:
        if not passphrase:
            study.require("manage")
        if add:
            known.add_account(study, add, secret(), chosen)
        if change:
            known.set_roles(study, change, chosen)
        if passphrase:
            known.set_passphrase(study, passphrase, secret())
        if recovery_key:
            _change_keys(study, recovery_key, remove)
        listed = known.list_accounts(study) if study.may("manage") else {study.access.user: study.roles}
        print_json({"accounts": listed} | ({"recovery_key": recovery_key} if recovery_key else {}))


def _change_keys(study: Study, recovery_key: str, leaver: str | None) -> None:
    """Show the new recovery key and then put it in force, with an account's removal if one is named."""
    from trailpen.app.study import accounts as known

    if leaver:
        known.check_removable(study, leaver)
    tell("Keep the old recovery key too. It stays in force until this ends, and earlier backups need it.")
    terminal.confirm_recovery_key(recovery_key)
    try:
        if leaver:
            known.remove_account(study, leaver, recovery_key)
        else:
            known.set_recovery_key(study, recovery_key)
    except (*USER_ERRORS, OSError):
        tell(known.key_in_force_text(study.access.folder, recovery_key))
        raise
    tell("The new recovery key is in force.")
    backed_up(study)


def reset_passphrase(folder: StudyOption) -> None:
    """Set a new passphrase, using the recovery key."""
    from trailpen.app.study.accounts import recover
    from trailpen.app.study.keys import Keyring

    Keyring.load(folder)
    recover(folder, terminal.ask_recovery_key(), *terminal.ask_account(new=True))
    tell("The new passphrase is set.")


def log(folder: StudyOption) -> None:
    """Print who did what, newest first, as CSV."""
    from trailpen.app.files.spreadsheets import as_text
    from trailpen.app.study.log import Entry, log_entries

    with open_study(folder) as study:
        rows = [[as_text(cell or "") for cell in entry] for entry in log_entries(study)]
    csv.writer(sys.stdout, lineterminator="\n").writerows([Entry._fields, *rows])


def backup(
    folder: StudyOption,
    place: Annotated[
        Path | None, typer.Option("--to", metavar="DIR", help="From now on, keep them here.")
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Make none.")] = False,
) -> None:
    """Back a study up now, and list its backups."""
    from trailpen.app.study import backups
    from trailpen.app.study.backup_choice import origin

    with open_study(folder) as study:
        earlier = backups.backup_place(study)
        if place:
            backups.set_backup_place(study, place)
        try:
            if not only_list:
                backups.back_up(study)
        except USER_ERRORS:
            if place and earlier.is_dir():  # a place that takes no backup must not replace one that does
                backups.set_backup_place(study, earlier)
            raise
        listed = [{"path": path, "made_at": made_at} for path, made_at, _ in backups.list_backups(study)]
        others = [
            {"path": str(other.path), "origin": origin(other)} for other in backups.other_backups(study)
        ]
        about = {"place": str(backups.backup_place(study)), "last": backups.age_text(study)}
        print_json(about | {"backups": listed, "other_backups": others})


def restore(source: Annotated[Path, typer.Argument(metavar="BACKUP")], folder: StudyOption) -> None:
    """Make a new study from a backup, using the recovery key."""
    from trailpen.app.operations import restoring
    from trailpen.app.study.backup_choice import backups_at
    from trailpen.app.study.study import check_free

    backups_at(source)  # a wrong path is refused before any secret is asked for
    check_free(folder)
    done = restoring.restore(source, folder, terminal.ask_recovery_key(), *terminal.ask_account(new=True))
    for note in done.notes:
        tell(note)
    study, user = str(done.access.folder), done.access.user
    print_json({"study": study, "user": user, "backup": str(done.backup), "notes": done.notes})
