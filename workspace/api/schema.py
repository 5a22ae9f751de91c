"""What the OpenAPI schema cannot read off the views."""

from typing import Any

REFUSAL = {
    "description": "Refused. `detail`, or the name of a field, says why.",
    "content": {"application/json": {"schema": {"type": "object"}}},
}


def add_refusals(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"] |= {"4XX": REFUSAL, "503": REFUSAL | {"description": "The database is unavailable."}}
    return result
