"""The optional model that suggests a first error. Plain Python: `attribution.review.advising` stores what it says."""
