import pytest

from tests.support import json_lines
from tests.workbench import clean


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("imports", 404, "end in a slash"),
        ("imports/x/", 404, "no such address"),
        (f"imports/?{'a&' * 2000}", 400, "large"),
    ],
    ids=["no slash", "no route", "too many fields"],
)
def test_what_reaches_no_view_is_refused_in_json(bench, path, status, cause):
    assert cause in bench.api("POST", path, json_lines(clean()), expect=status)["detail"]
