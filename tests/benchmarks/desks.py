"""Two linked desks: the first exchange of a whole study, and the everyday ones after it."""

from functools import partial

from tests.benchmarks.big_study import big_study, draw_visit
from tests.benchmarks.timing import seconds
from tests.commands import PASSPHRASE, USER
from trailpen.app.bundles.exchange import exchange
from trailpen.app.bundles.linking import link_desk
from trailpen.app.study.participants import list_participants
from trailpen.app.study.study import Study, create_study
from trailpen.app.study.visits import add_visit


def run(rng, folder):
    for visits, samples in ((300, True), (3000, False)):
        (share := folder / f"share-{visits}").mkdir()
        with (
            Study(big_study(folder / f"first-{visits}", visits, rng, samples)) as first,
            Study(create_study(folder / f"second-{visits}", USER, PASSPHRASE)[0]) as second,
        ):
            if not samples:
                first.db.run("UPDATE blocks SET samples = 0 WHERE id NOT IN (SELECT block_id FROM chunks)")
            link_desk(second, share, link_desk(first, share).key)
            both = partial(_cross, first, second)
            size = f"{visits:,} visits" if samples else f"{visits:,} visits without pen data"
            yield f"linking, {size}", f"{seconds(partial(_cross, first, second, first), 1):.1f} s"
            yield f"an exchange with no news, {size}", f"{seconds(partial(exchange, first), 5):.3f} s"
            draw_visit(first, add_visit(first, list_participants(first)[0].id).id, "mci", 1)
            yield f"a new visit, sent and merged, {size}", f"{seconds(both, 1):.2f} s"


def _cross(*desks):
    for desk in desks:
        assert exchange(desk).problems == []
