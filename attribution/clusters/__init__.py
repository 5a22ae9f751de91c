"""The nightly job: keeping many copies of one failure from drowning the rest."""
