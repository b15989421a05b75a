"""Models coming into a study from another site, and going out to one."""

from pathlib import Path

from trailpen.analysis.screen.case import label_text
from trailpen.analysis.screen.model import Card, ForestCard, Model
from trailpen.analysis.screen.model_file import model_bytes, parse_model
from trailpen.app.errors import InputError, naming
from trailpen.app.files.destinations import write_output
from trailpen.app.files.disk import read_bytes
from trailpen.app.study.consent import without_consent
from trailpen.app.study.log import log
from trailpen.app.study.models import load_model, members_of, model_cards, save_model
from trailpen.app.study.study import Study


def model_title(card: Card) -> str:
    source = "a study's visits" if card.source == "study" else "a table"
    return f"Model {card.id[:6]}, trained on {card.trained_at} from {source}"


def mix_text(people: dict[str, int]) -> str:
    return ", ".join(f"{label_text(label)} {count}" for label, count in people.items())


def forest_text(card: Card, forest: ForestCard) -> str:
    tablets = f" Tablets: {', '.join(forest.tablets)}." if forest.tablets else ""
    recipe = f" Templates by the {card.recipe} recipe." if forest.scope.sheets else ""
    return f"{forest.visits} visits. People: {mix_text(forest.people)}.{tablets}{recipe}"


def find_model(study: Study, name: str) -> Card:
    """By the start of its id."""
    cards = model_cards(study)
    if len(found := [card for card in cards if card.id.startswith(name.strip().lower())]) != 1:
        known = ", ".join(card.id[:6] for card in cards) or "none yet"
        raise InputError(f"No one model is named {name!r}. This study has: {known}.")
    return found[0]


def check_usable(study: Study, card: Card) -> None:
    if why := card.why_unusable(study.settings.test, study.is_demo):
        raise InputError(f"The model cannot be used in this study, because {why}.")


def add_model_file(study: Study, path: Path) -> Card:
    """Adding it twice adds nothing."""
    with naming(path):
        model = parse_model(read_bytes(path))
    check_usable(study, model.card)
    if model.card.id not in (card.id for card in model_cards(study)):
        save_model(study, model)
    return model.card


def check_consent(study: Study, card: Card) -> None:
    """Before a model or its report leaves the study. Consent may have been withdrawn since the training."""
    if card.consent is False or without_consent(study, members_of(study, card.id)):
        raise InputError(
            "The model and its report cannot leave the study, because someone in it has not given research "
            "consent. Train it again on consenting people only."
        )


def write_model_file(study: Study, card: Card, path: Path, replace: bool = False) -> None:
    """Its tablets are numbered, as in an export."""
    check_consent(study, card)
    model = load_model(study, card.id)[0]
    log(study, f"shared the model {card.id[:6]}")
    write_output(path, model_bytes(Model(with_numbered_tablets(card), model.predictors)), replace)


def with_numbered_tablets(card: Card) -> Card:
    """A tablet's name may hold its serial number, or the name of a file."""
    names = sorted({name for forest in card.forests for name in forest.tablets})
    forests = []
    for forest in card.forests:
        numbered = [f"tablet {names.index(name) + 1}" for name in forest.tablets]
        forests.append(forest.model_copy(update={"tablets": numbered}))
    return card.model_copy(update={"forests": forests})
