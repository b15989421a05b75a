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
    **{
        f"{part}_errors": (
            *_spellings(part, ("errors", "err")),
            f"trail{part}rr",
            f"errors_{part}",
            f"errors_tmt_{part}",
        )
        for part in "ab"
    },
}
DIAGNOSES = {
    "healthy": ("healthy", "h", "hc", "control", "controls", "healthy_control", "normal", "nc", "cn",
                "unimpaired", "cognitively_normal", "正常"),
    "mci": ("mci", "amci", "mild_cognitive_impairment"),
    "ad": ("ad", "alzheimer", "alzheimers", "alzheimer_s", "alzheimer_s_disease", "alzheimers_disease"),
}  # fmt: skip
#: By spelling.
DIAGNOSIS_OF = {spelling: name for name, spellings in DIAGNOSES.items() for spelling in spellings}

_OTHER_HEADINGS = {
    "id": "record_id study_id ptid naccid rid pid participant_code code 编号",
    "born": "date_of_birth birth_date dob born birthday birth_year year_of_birth yob birthyr 出生日期",
    "hand": "hand handedness handed dominant_hand writing_hand 利手",
    "consent": "research_consent consent consented",
    "consent_date": "consent_date date_of_consent consented_on",
    "date": "visit_date date_of_visit test_date date_of_test assessment_date exam_date date 检查日期",
    "month": "month months visit_month planned_month",
    "mmse_total": "mmse_total mmse mmse_score naccmmse",
    "mmse_version": "mmse_version",
    "group": "group arm cohort 组别",
    "depression": "depression depression_score gds cesd ces_d phq9 bdi",
    "apoe": "apoe apoe_genotype genotype",
    "medications": "medications medication meds drugs",
}
#: By the role that a column has in an import, the likeliest first.
IMPORT_HEADINGS = {role: tuple(names.split()) for role, names in _OTHER_HEADINGS.items()} | {
    "id": (*sorted(PERSON, key=lambda name: not name.endswith("id")), *_OTHER_HEADINGS["id"].split()),
    "age": ("age_years", *FEATURE_HEADINGS["age_years"]),
    "sex": FEATURE_HEADINGS["female"],
    "education": ("education_years", *FEATURE_HEADINGS["education_years"], "教育年限"),
    "diagnosis": DIAGNOSIS,
    **{f"{part}_time": (f"{part}_completion_s", *FEATURE_HEADINGS[f"{part}_completion_s"]) for part in "ab"},
    **{f"{part}_errors": FEATURE_HEADINGS[f"{part}_errors"] for part in "ab"},
}
NAME_HEADINGS = ("name", "full_name", "patient_name", "participant_name", "first_name", "given_name",
                 "forename", "last_name", "family_name", "surname", "姓名")  # fmt: skip
