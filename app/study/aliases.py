"""The other ids and random codes of someone whose two records were joined."""

from trailpen.app.study.database import Database


def aliases_of(db: Database, participant_id: str) -> list[str]:
    return [row[0] for row in db.run("SELECT alias FROM aliases WHERE participant_id = ?", participant_id)]


def add_aliases(db: Database, participant_id: str, *aliases: str) -> None:
    others = [(alias, participant_id) for alias in aliases if alias != participant_id]
    db.run_many("INSERT OR REPLACE INTO aliases VALUES (?, ?)", others)


def own_id(db: Database, known_as: str) -> str:
    """The id under which this study keeps someone. Any other id is returned as it is."""
    rows = db.run("SELECT participant_id FROM aliases WHERE alias = ?", known_as)
    return rows[0][0] if rows else known_as
