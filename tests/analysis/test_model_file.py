"""The limits of a model file."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.screen import forest as forests
from trailpen.analysis.screen.model import Origin
from trailpen.analysis.screen.model_file import MAX_MODEL_MB, model_bytes, parse_model
from trailpen.analysis.screen.table_cohort import MOST_LABELS, Roles, table_cohort
from trailpen.analysis.screen.training import train


@pytest.fixture(scope="module")
def arrays():
    table = pd.DataFrame({"dx": ["hc", "mci"] * 15, "tmt_a": np.random.default_rng(0).uniform(20, 90, 30)})
    origin = Origin(source="table", test="shape", simulated=False, consent=None)
    model = train(table_cohort(table, Roles("dx")).cohort, origin).model
    return dict(np.load(io.BytesIO(model_bytes(model))))


def packed(arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def ladders(depth, trees=1):
    """A forest whose every split has a leaf on its right."""
    size = 2 * depth + 1
    nodes = np.arange(trees * size)
    inner = (nodes % size % 2 == 0) & (nodes % size < size - 1)
    forest = forests.Forest(
        roots=nodes[::size],
        left=np.where(inner, nodes + 2, -1),
        right=np.where(inner, nodes + 1, -1),
        feature=np.zeros_like(nodes),
        threshold=np.zeros(len(nodes)),
        missing_goes_left=inner,
        weight=np.ones(len(nodes)),
        shares=np.full((len(nodes), 2), 0.5),
    )
    return {f"times.{name}": array for name, array in vars(forest).items()}


@pytest.mark.parametrize(
    "changes",
    [
        {"spare": np.zeros(20_000_000, bool)},
        {"times.usual": np.array(["1"])},
        {"times.roots": np.zeros((1, 1), int)},
        ladders(forests.MOST_DEPTH + 1),
        ladders(1, trees=forests.TREES + 1),
    ],
    ids=["packed tightly", "text", "roots in rows", "too deep", "too many trees"],
)
def test_a_model_that_no_training_makes_is_refused(arrays, changes):
    with pytest.raises(AnalysisError, match="damaged"):
        parse_model(packed(arrays | changes))


@pytest.mark.parametrize("filler", [b" " * 1_000_000, b'"spare":[' + b"{}," * 10_000 + b"0],"], ids=range(2))
def test_an_oversized_head_is_refused(arrays, filler):
    head = b"{" + filler + arrays["head"].tobytes()[1:]
    with pytest.raises(AnalysisError, match="damaged"):
        parse_model(packed(arrays | {"head": np.frombuffer(head, np.uint8)}))


@pytest.mark.parametrize("item_type", ["<f8", "|V0"])
def test_an_array_that_claims_more_than_it_holds_is_refused(arrays, item_type):
    buffer = io.BytesIO(packed({name: array for name, array in arrays.items() if name != "times.usual"}))
    with zipfile.ZipFile(buffer, "a") as archive, archive.open("times.usual.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": item_type, "fortran_order": False, "shape": (10**9,)}
        )
    with pytest.raises(AnalysisError, match="damaged"):
        parse_model(buffer.getvalue())


def test_the_deepest_tree_that_training_may_grow_loads(arrays):
    model = parse_model(packed(arrays | ladders(forests.MOST_DEPTH)))
    assert model.predictors["times"].forest.probabilities(np.zeros((1, 1))).tolist() == [[0.5, 0.5]]


def test_three_of_the_largest_forests_that_training_grows_fit_in_a_model():
    rng = np.random.default_rng(0)
    table, classes = rng.normal(size=(30_000, 12)), rng.integers(MOST_LABELS, size=30_000)
    tree = forests.grow_forest(table, classes, MOST_LABELS, seed=0, trees=1)
    assert (tree.left < 0).sum() == forests.MOST_LEAVES
    assert tree.is_sound(12, MOST_LABELS)
    assert 3 * forests.TREES * sum(array.nbytes for array in vars(tree).values()) < MAX_MODEL_MB * 1_000_000
