"""Whether evidence is about a claim at all, which it must be to contradict it."""

from collections.abc import Sequence

from diin_tf.inference.checking.subjects import subject_of
from preprocessing.text.words import FUNCTION_WORDS, rough_stem, search_words

_CLOSEST = 2  # passages; the more there are, the more words match by chance
# Of the claim's words, the share that the evidence must have.
_SHARE_WITH_SUBJECT, _SHARE_WITHOUT_SUBJECT = 0.25, 0.6


def is_about(claim: str, evidence: Sequence[str]) -> bool:
    """For cleaned texts, and the most relevant passage first."""
    found = _stems(" ".join(evidence[:_CLOSEST]))
    words, subject = _stems(claim), _stems(subject_of(claim))
    share = len(words & found) / max(len(words), 1)
    if not subject:
        return share >= 0.5
    names_subject = 2 * len(subject & found) >= len(subject)
    return share >= (_SHARE_WITH_SUBJECT if names_subject else _SHARE_WITHOUT_SUBJECT)


def _stems(text: str) -> set[str]:
    """Without numbers, in which a claim differs from what contradicts it."""
    words = (word for word in search_words(text) if word not in FUNCTION_WORDS)
    return {rough_stem(word) for word in words if not word.isdigit()}
