"""What clinics call the columns of their tables, and the diagnoses in them."""

from itertools import product

_TRAILS = ("tmt", "trail", "trails", "trail_making", "stt", "part", "tmt_part", "time", "")


def _spellings(part: str, endings: tuple[str, ...]) -> tuple[str, ...]:
    words = product(_TRAILS, ("_", ""), endings)
    return tuple("_".join(filter(None, (f"{test}{gap}{part}".strip("_"), end))) for test, gap, end in words)


PERSON = ("participant", "participant_id", "person", "subject", "subject_id", "patient", "patient_id", "id")
DIAGNOSIS = ("diagnosis", "dx", "label", "class", "诊断")
#: By the name of our feature, in the form of `key_of`.
FEATURE_HEADINGS = {
    "age_years": ("age", "age_at_visit", "age_at_test", "年龄"),
    "education_years": ("education", "years_of_education", "educ", "edu", "schooling", "school_years"),
    "female": ("sex", "gender", "性别"),
    **{
        f"{part}_completion_s": tuple(
            name for name in _spellings(part, ("", "s", "time", "time_s", "sec", "seconds")) if name != part
        )
        for part in "ab"
    },
    **{f"{part}_errors": (*_spellings(part, ("errors", "err")), f"trail{part}rr") for part in "ab"},
}
DIAGNOSES = {
    "healthy": ("healthy", "h", "hc", "control", "controls", "healthy_control", "normal", "nc", "cn",
                "unimpaired", "cognitively_normal", "正常"),
    "mci": ("mci", "amci", "mild_cognitive_impairment"),
    "ad": ("ad", "alzheimer", "alzheimers", "alzheimer_s", "alzheimer_s_disease", "alzheimers_disease"),
}  # fmt: skip
#: By spelling.
DIAGNOSIS_OF = {spelling: name for name, spellings in DIAGNOSES.items() for spelling in spellings}
