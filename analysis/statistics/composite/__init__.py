"""Age-adjusted Z-scores, their composites, and how groups differ in them from visit to visit."""
