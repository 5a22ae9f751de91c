"""The ways in: command, upload, API and OTLP. They live here because a metadata-only project screens on arrival."""
