"""Whether evidence is about a claim at all, which it must be to contradict it."""

from diin_data.text.words import FUNCTION_WORDS, rough_stem, search_words
from diin_tf.checking.subjects import head_of, subject_of

_NO_TOPIC = FUNCTION_WORDS | set("also only never all any yet still very may must cannot".split())
# Of the claim's words, the share that the evidence must have.
_SHARE_WITH_SUBJECT, _SHARE_IF_SUBJECT_IS_UNKNOWN, _SHARE_WITHOUT_SUBJECT = 0.25, 0.5, 0.6


def is_about(claim: str, evidence: str) -> bool:
    """For cleaned texts. Give one place as evidence: in many, words match by chance."""
    found, subject, share = _stems(evidence), subject_of(claim), shared_words(claim, evidence)
    if not (head := _stems(head_of(subject))):
        return share >= _SHARE_IF_SUBJECT_IS_UNKNOWN
    names_subject = head <= found and 2 * len(_stems(subject) & found) >= len(_stems(subject))
    return share >= (_SHARE_WITH_SUBJECT if names_subject else _SHARE_WITHOUT_SUBJECT)


def shared_words(claim: str, evidence: str) -> float:
    """The share of the claim's words that the evidence has."""
    found = _stems(evidence)
    # A number that the evidence lacks may be the very thing that it contradicts.
    words = {word for word in _stems(claim) if word in found or not word.isdigit()}
    return len(words & found) / max(len(words), 1)


def _stems(text: str) -> set[str]:
    """Stemmed twice, so that "openings" meets "opens"."""
    return {rough_stem(rough_stem(word)) for word in search_words(text) if word not in _NO_TOPIC}
