"""Every feature, defined once. Tooltips, reasons, the codebook and the manual all come from here."""

import math
from typing import Literal, NamedTuple

from trailpen.analysis.findings import NOTHING

#: Stamps models. Raise it when a feature changes its meaning, so that older models no longer fit.
FEATURE_VERSION = 2
#: Stamps stored scores and features. Raise it with any change to scoring or to a feature.
SCORING_VERSION = 3

#: What a feature is taken from. `process` needs a sheet as well as a trace.
Family = Literal["person", "time", "count", "contact", "pressure", "motion", "process", "template"]
#: Which way impairment is expected to move a feature; empty if that is not known.
Direction = Literal["higher", "lower", ""]


class Feature(NamedTuple):
    label: str
    unit: str
    decimals: int
    family: Family
    worse: Direction
    meaning: str

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def explanation(self) -> str:
        return f"{self.meaning}." + f" Expected to be {self.worse} with impairment." * bool(self.worse)

    def text(self, value: float | None) -> str:
        return NOTHING if value is None or math.isnan(value) else f"{value:.{self.decimals}f}"


# fmt: off
#: Of one block, over the time on the clock.
FEATURES = {
    "completion_s": Feature("Completion time", "s", 1, "time", "higher",
        "From the start until the last target is reached"),
    "errors": Feature("Errors", "", 0, "count", "higher",
        "Excursions to a wrong target, and skips"),
    "pen_lifts": Feature("Pen lifts", "", 0, "count", "higher",
        "Times that the pen left the paper for 100 ms or more"),
    "prompts_due": Feature("Prompts due", "", 0, "count", "higher",
        "Targets that took 30 s or more to reach"),
    "preparation_s": Feature("Preparation time", "s", 1, "contact", "higher",
        "Time with the pen off the paper"),
    "execution_s": Feature("Execution time", "s", 1, "contact", "higher",
        "Time with the pen on the paper"),
    "pressure_mean": Feature("Mean pressure", "0-1", 2, "pressure", "lower",
        "The mean on the paper, as a share of the pen's range"),
    "pressure_min": Feature("Least pressure", "0-1", 2, "pressure", "",
        "The lightest sample on the paper"),
    "pressure_max": Feature("Greatest pressure", "0-1", 2, "pressure", "lower",
        "The heaviest sample on the paper"),
    "jerk_mean_mm_s3": Feature("Mean jerk", "mm/s³", 0, "motion", "",
        "The mean length of the third derivative of position, low-passed at 10 Hz, within strokes"),
    "tremor_power_mm2": Feature("Tremor power", "mm²", 4, "motion", "higher",
        "The mean square of unfiltered movement at 4 to 12 Hz, in the median second of the strokes"),
    "speed_mean_mm_s": Feature("Drawing speed", "mm/s", 0, "motion", "lower",
        "The mean speed while the pen moves on the paper"),
    "pauses": Feature("Pauses", "", 0, "motion", "higher",
        "Spells of 0.3 s or more on the paper at under 5 mm/s"),
    "pause_s": Feature("Time in pauses", "s", 1, "motion", "higher",
        "The pauses' total length"),
    "dwell_s": Feature("Dwell time", "s", 1, "process", "higher",
        "Time on the last target reached, or lifted from it, before setting off for the next"),
    "travel_s": Feature("Travel time", "s", 1, "process", "higher",
        "Time away from the last target reached"),
    "hesitation_s": Feature("Hesitation time", "s", 1, "process", "higher",
        "Time in pauses during travel"),
    "lift_s": Feature("Time in lifts", "s", 1, "process", "higher",
        "The pen lifts' total length"),
    "path_ratio": Feature("Path ratio", "", 2, "process", "higher",
        "The length drawn, over the straight distances between the spots where targets were reached"),
    "speed_peak_mm_s": Feature("Peak speed", "mm/s", 0, "process", "lower",
        "The mean of the greatest speed between each two targets"),
    "speed_peaks": Feature("Speed peaks per target", "", 2, "process", "higher",
        "Rises and falls in speed of 15 mm/s or more, for each target after the first; 1 is fluent"),
    "vq_dtw": Feature("VQ-DTW", "mm", 0, "template", "higher",
        "The summed distance from the key points to the template's, paired by DTW"),
    "vq_dtw_weighted": Feature("Weighted VQ-DTW", "mm", 1, "template", "higher",
        "VQ-DTW, with each key point weighted by its share of the time on the paper"),
    "vq_euclidean": Feature("VQ-Euclidean", "mm", 0, "template", "higher",
        "The summed distance from the key points to the template's, paired in order"),
    "vq_euclidean_weighted": Feature("Weighted VQ-Euclidean", "mm", 1, "template", "higher",
        "VQ-Euclidean, with each key point weighted by its share of the time on the paper"),
}

#: Of a whole visit.
VISIT_FEATURES = {
    "b_minus_a_s": Feature("B minus A", "s", 1, "time", "higher",
        "The completion time of part B less that of part A"),
    "b_over_a": Feature("B over A", "", 2, "time", "higher",
        "The completion time of part B over that of part A"),
    "age_years": Feature("Age", "years", 0, "person", "", "Whole years at the visit"),
    "education_years": Feature("Education", "years", 0, "person", "", "Years of schooling"),
    "female": Feature("Female", "", 0, "person", "", "1 for female and 0 for male"),
}
# fmt: on

#: A block's features are named after its role in a visit, as in `b_completion_s`.
ROLE_TITLES = {"a_practice": "practice A", "a": "part A", "b_practice": "practice B", "b": "part B"}
#: The role and the block's own name for the feature, by the name that it has in a visit.
IN_ROLES = {f"{role}_{name}": (role, name) for role in ROLE_TITLES for name in FEATURES}
#: All that a visit has.
ALL_FEATURES = VISIT_FEATURES | {
    full_name: FEATURES[name]._replace(label=f"{FEATURES[name].label} in {ROLE_TITLES[role]}")
    for full_name, (role, name) in IN_ROLES.items()
}


def names_in(*families: Family) -> list[str]:
    return [name for name, feature in FEATURES.items() if feature.family in families]


def label_of(name: str) -> str:
    """A table's own column keeps its name."""
    return ALL_FEATURES[name].label if name in ALL_FEATURES else name
