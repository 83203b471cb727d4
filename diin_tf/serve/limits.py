"""What the server takes. `docs/serving.md` states these."""

from fastapi import HTTPException

MOST_CONNECTIONS = 1_000  # under the 1,024 open files that a process is commonly allowed
MOST_HEADER_BYTES = 64_000
MOST_HEADER_SECONDS = 20.0  # to send them
MOST_BODY_BYTES = 2_000_000
MOST_DOCUMENT_BYTES = 9_000_000  # of a check's uploaded files together, beyond that body
MOST_SOURCE_CHARACTERS = 2_000_000  # of a check's sources and its files' text together
MOST_BODY_SECONDS = 60.0  # to send it
MOST_PAIRS = 1_000  # and as many texts, sources, documents or claims
MOST_LABELS = 100
MOST_HYPOTHESIS_CHARACTERS = 100_000  # and of a text to check, or its question
MOST_NAME_CHARACTERS = 1_000  # of a label, a template or a source's name
# `classify` reads each text once for each label.
MOST_CLASSIFIED_PAIRS = 10_000
MOST_CLASSIFIED_CHARACTERS = 4_000_000


def too_large(what: str, most: int, unit: str) -> HTTPException:
    return HTTPException(413, f"{what} must stay within the limit of {most:,} {unit}")


def queue_full() -> HTTPException:
    return HTTPException(503, "the server is busy; try again shortly", {"Retry-After": "1"})
