from django.apps import AppConfig


class Operations(AppConfig):
    name = "firstfault.operations"

    def ready(self) -> None:
        from firstfault.operations.departures import release_candidates
        from workspace.members import may_no_longer_review

        may_no_longer_review.connect(release_candidates)
