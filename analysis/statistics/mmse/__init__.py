"""Groups of MMSE profiles, for one person and for a cohort."""
