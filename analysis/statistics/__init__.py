"""Cohort statistics. `run.analyse` carries out a `plan.Plan` on a table; `suggest` proposes the plan."""
