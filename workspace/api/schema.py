"""What the OpenAPI schema cannot read off the views."""

from typing import Any

DETAIL = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
REFUSAL = {
    "description": "Refused. `detail`, or the name of a field, says why.",
    "content": {"application/json": {"schema": {"type": "object"}}},
}


def add_refusals(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for operations in result["paths"].values():
        for operation in operations.values():
            # An operation's own 400 comes only once the request could be read.
            for content in operation["responses"].get("400", {}).get("content", {}).values():
                content["schema"] = {"anyOf": [content["schema"], DETAIL]}
            operation["responses"] |= {"4XX": REFUSAL, "503": REFUSAL | {"description": "The database is unavailable."}}
    return result
