"""Previewing and writing an export. The window and the command line both call these."""

from dataclasses import dataclass, field
from pathlib import Path

from trailpen.app.bundles.writing import has_more_than_visits, write_bundle
from trailpen.app.errors import InputError
from trailpen.app.exports.bids import write_bids
from trailpen.app.exports.codebook import versions
from trailpen.app.exports.columns import Table
from trailpen.app.exports.dataset import Dataset, dataset_of
from trailpen.app.exports.delimited import write_companions, write_csv
from trailpen.app.exports.formats import REDCAP_WARNING, format_named
from trailpen.app.exports.output import MANIFEST, Output, Place, json_bytes, output_to
from trailpen.app.exports.pseudonymiser import Pseudonymiser
from trailpen.app.exports.redcap import write_redcap
from trailpen.app.exports.selection import Choice, Selection, select
from trailpen.app.exports.traces import write_traces
from trailpen.app.files.destinations import check_outside_studies
from trailpen.app.progress import Progress, part_of, quiet
from trailpen.app.study.log import log
from trailpen.app.study.study import Study

FIRST_ROWS = 12
_COMPANIONS = ["codebook.csv", "README.txt", MANIFEST]
_TRACES = ["traces.csv", "traces/"]
#: The main file comes first. A name that ends in a slash is a folder's.
_FILES = {
    "csv": ["wide.csv", "long.csv", *_COMPANIONS],
    "xlsx": ["tables.xlsx"],
    "sav": ["wide.sav", "long.sav", *_COMPANIONS],
    "redcap": ["dictionary.csv", "records.csv", *_COMPANIONS],
    "bids": ["dataset_description.json", "participants.tsv", "sub-*/", "codebook.csv", "README", MANIFEST],
    "svc": ["wide.csv", "long.csv", *_COMPANIONS],
    "bundle": ["visits.bundle"],
}
_BUNDLE_WARNING = "The key opens the bundle, and is not kept. Send it apart from the file."


@dataclass(frozen=True)
class Request:
    format: str
    choice: Choice = Choice()  # noqa: RUF009 (it is frozen)
    #: For CSV. By default a folder has the traces, and a single file has none beside it.
    traces: bool | None = None
    #: For an identified bundle: also people without research consent.
    everyone: bool = False


@dataclass(frozen=True)
class Summary:
    people: int
    visits: int
    #: How many people are left out.
    without_consent: int
    files: list[str]
    #: A bundle does not count these.
    blocks: int | None = None
    traces: int | None = None
    warning: str | None = None
    #: Of a written bundle.
    key: str | None = None
    #: The top of the wide table, in a preview.
    first_rows: Table | None = None
    #: Typed names that do not leave the study, because nobody has confirmed them as labels.
    unconfirmed_labels: list[str] = field(default_factory=list)
    #: Whether there is anything to write. A bundle may hold only withdrawals and erasures.
    has_content: bool = True


def preview(study: Study, request: Request, path: Path | None = None, progress: Progress = quiet) -> Summary:
    """Writes nothing. Without a path, the files have the names that they would have in a folder."""
    place = _place(request, path) if path else Place(Path())
    selection = _selection(study, request)
    if request.format == "bundle":
        counts = len(selection.people), len(selection.visits), selection.without_consent
        labels = [] if request.choice.identified else _unconfirmed(study, selection)
        has_content = _has_content(study, request, selection)
        return Summary(*counts, _files(request, place), unconfirmed_labels=labels, has_content=has_content)
    data = dataset_of(study, selection, request.choice.identified, progress)
    return _summary(request, place, data, data.wide._replace(rows=data.wide.rows[:FIRST_ROWS]))


def export(
    study: Study, request: Request, path: Path, replace: bool = False, progress: Progress = quiet
) -> Summary:
    """All or nothing, and never without its entries in the log."""
    place, choice = _place(request, path), request.choice
    selection = _selection(study, request)
    if not _has_content(study, request, selection):
        raise InputError(why_nothing(selection.without_consent))
    if request.format == "bundle":
        done = write_bundle(
            study, choice, path, everyone=request.everyone, replace=replace, progress=progress
        )
        counts = done.people, done.visits, done.without_consent
        return Summary(
            *counts,
            [path.name],
            warning=_BUNDLE_WARNING,
            key=done.key,
            unconfirmed_labels=done.unconfirmed_labels,
        )
    place.check(_names(request, place), replace)
    share = 0.1 if _has_traces(request, place) else 0.4
    data = dataset_of(study, selection, choice.identified, part_of(progress, 0, share))
    with output_to(place, replace) as output:
        _write(study, request, output, data, part_of(progress, share, 1))
        if MANIFEST in _FILES[request.format] or not place.main:
            facts = {"format": request.format, "identified": choice.identified, "versions": versions()}
            output.write(MANIFEST, json_bytes(facts | {"files": [*output.names, place.name_of(MANIFEST)]}))
        progress("Finishing", 1)
        action = f"exported as {request.format}, {'identified' if choice.identified else 'pseudonymised'}"
        with study.db.transaction():
            for person in selection.people:
                log(study, action, about=person.id)
    return _summary(request, place, data)


def why_nothing(without_consent: int) -> str:
    if without_consent:
        return (
            f"There is nothing to export: those who fit the filters ({without_consent}) have no research "
            "consent. Record it for anyone who gave it, or widen the filters."
        )
    return "There is nothing to export: no visit fits the filters. Widen them, or record a visit."


def why_unlabelled(format_name: str, labels: list[str]) -> str:
    fate = "are left out, with their values" if format_name == "bundle" else "have stand-ins"
    return f"These typed names {fate}, until someone confirms that they name no person: {', '.join(labels)}."


def _has_content(study: Study, request: Request, selection: Selection) -> bool:
    is_bundle = request.format == "bundle"
    return bool(selection.visits) or (
        is_bundle and has_more_than_visits(study, request.choice, request.everyone)
    )


def _unconfirmed(study: Study, selection: Selection) -> list[str]:
    guard = Pseudonymiser(study)
    entered = [visit.assessment for visit in selection.visits]
    texts = {text for one in entered for text in (one.group, *one.scores, *(one.medications or ())) if text}
    return sorted(text for text in texts if not guard.is_label(text))


def _selection(study: Study, request: Request) -> Selection:
    format_named(request.format)
    if request.everyone and not (request.format == "bundle" and request.choice.identified):
        raise InputError(
            "Only an identified bundle, for another desk of the same clinic, may hold people without "
            "research consent. Leave out --everyone."
        )
    if request.traces is not None and request.format != "csv":
        raise InputError("Only CSV can go with or without traces. Leave out --traces and --no-traces.")
    return select(study, request.choice, request.everyone)


def _place(request: Request, path: Path) -> Place:
    check_outside_studies(path)
    is_file = request.format == "bundle" or path.suffix.lower() == (
        format_named(request.format).suffix or None
    )
    return Place(path, _FILES[request.format][0] if is_file else None)


def _has_traces(request: Request, place: Place) -> bool:
    if request.format == "csv":
        return not place.main if request.traces is None else request.traces
    return request.format in ("bids", "svc")


def _names(request: Request, place: Place) -> list[str]:
    return _FILES[request.format] + _TRACES * (_has_traces(request, place) and request.format != "bids")


def _files(request: Request, place: Place) -> list[str]:
    return [place.name_of(name) for name in _names(request, place)]


def _summary(request: Request, place: Place, data: Dataset, first_rows: Table | None = None) -> Summary:
    is_redcap = request.format == "redcap"
    return Summary(
        *(len(data.labels), len(data.wide.rows), data.without_consent),
        _files(request, place),
        blocks=len(data.long.rows),
        traces=len(data.drawn) * _has_traces(request, place),
        warning=REDCAP_WARNING if is_redcap else None,
        first_rows=first_rows,
        unconfirmed_labels=data.unconfirmed_labels,
        has_content=bool(data.wide.rows),
    )


def _write(study: Study, request: Request, output: Output, data: Dataset, progress: Progress) -> None:
    """The libraries for Excel and SPSS are slow to load, and the window imports this module."""
    if request.format == "xlsx":
        from trailpen.app.exports.excel import write_excel

        write_excel(output, data, progress)
    elif request.format == "sav":
        from trailpen.app.exports.spss import write_spss

        write_spss(output, data, progress)
    elif request.format == "redcap":
        write_redcap(output, data)
    elif request.format == "bids":
        write_bids(study, output, data, progress)
    else:
        tables = [data.wide, data.long]
        if _has_traces(request, output.place):
            tables += write_traces(study, output, data, request.format == "svc", progress)
        for table in tables[:3]:  # a fourth only describes the trace files
            write_csv(output, table)
        write_companions(output, data, tables)
