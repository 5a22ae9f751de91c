"""The text and media in a message's content, which every provider writes as a string or a list of typed parts."""

from typing import Any

from ingest.values import Json, as_dict, as_text, first

TEXT_KEYS = ("text", "refusal")
MEDIA_TYPES = frozenset({
    "image", "image_url", "input_image", "computer_screenshot", "image-data", "image-url", "media",
    "file", "input_file", "document", "file-data", "file-url", "audio", "input_audio", "video", "video_url",
})  # fmt: skip
# Where a media part nests its fields, then what names the file, then what holds its bytes.
HOLDER_KEYS = ("source", "image_url", "video_url", "input_audio", "file")
REFERENCE_KEYS = ("url", "image_url", "file_url", "file_id", "path")
DATA_KEYS = ("data", "file_data", "base64", "image", "audio", "video", "document")
MEDIA_TYPE_KEYS = ("media_type", "mediaType", "mime_type", "mimeType")


def content(value: Any) -> tuple[str, list[str]]:
    """The text and the media references. A part of an unknown type is kept as its JSON."""
    if not isinstance(value, list):
        return as_text(value), []
    texts, media = [], []
    for part in value:
        fields = as_dict(part)
        if as_dict(fields.get("source")).get("type") == "text":
            texts.append(as_text(fields["source"].get("data")))
        elif part_type(fields) in MEDIA_TYPES or "image_url" in fields:
            media += _media(fields)
        else:
            texts.append(as_text(next((fields[key] for key in TEXT_KEYS if key in fields), part)))
    return "\n".join(filter(None, texts)), media


def part_type(part: Any) -> str:
    kind = part.get("type") if isinstance(part, dict) else None
    return kind if isinstance(kind, str) else ""


def _media(part: Json) -> list[str]:
    if isinstance(listed := part.get("image_urls"), list):
        return [as_text(url) for url in listed]
    fields = part | as_dict(first(part, *HOLDER_KEYS))
    if isinstance(reference := first(fields, *REFERENCE_KEYS), str):
        return [reference]
    data = first(fields, *DATA_KEYS)
    if not isinstance(data, str):
        return [as_text(first(fields, "filename", "type"))]
    # Base64 has no colon, so text with one is already a URL.
    if ":" in data[:20]:
        return [data]
    return [f"data:{as_text(first(fields, *MEDIA_TYPE_KEYS)) or 'application/octet-stream'};base64,{data}"]
