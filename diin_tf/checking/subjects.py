"""Gives a sentence that starts with a pronoun its subject. It goes by word lists alone."""

import re

_AUXILIARIES = frozenset(
    """is are was were am has have had do does did will would can could may might must shall should
    cannot won't can't isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't
    didn't""".split()
)
_PAST_TENSES = frozenset(
    """ate became began bought broke brought built came caught chose cost cut dealt drew drove fell
    felt flew fought found gave got grew heard held hit kept knew lay led left lost made meant met
    paid put quit ran rode rose said sang sank sat saw sent set shot sold spent spoke stole stood
    struck swam taught thought threw told took underwent went withdrew won wore wrote""".split()
)
_PRESENT_TENSES = frozenset(
    """accept allow apply come contain cover eat get give go grow include live make need offer open
    pay provide receive remain require run say sell take use want work""".split()
)
_AFTER_A_SUBJECT = frozenset("who which that also now still often usually never then later".split())
_BEFORE_A_NOUN = frozenset(
    """a an the of in on at for from with and or to its his her their our your these those some
    many most all both several two three four five six seven eight nine ten""".split()
)
_NO_SUBJECTS = frozenset(
    """i you we he she it they there here this that what who how when if nobody nothing no none
    everyone someone""".split()
)
_PLURALS = frozenset("people police children men women staff".split())
_LONGEST_SUBJECT = 8  # words

_OPENING = re.compile(
    r"(?i)(?:(?:in|on|at|by|for|from|with|after|before|during|since|until|when|while|although|if"
    r"|despite|according|born|last|this (?:year|month|week))\b(?:[^,]|, ?\d){1,80},|\w+,) "
    r"|[^:]{1,40}: "
)
_PRONOUN = re.compile(r"(?i)(he|she|it|they|his|her|its|their)(?= |'s |'re |'ll )")
# Here "it" stands for nothing.
_EMPTY_IT = re.compile(
    r"(?i)it(?:'s| is| was| will be| has been)(?: not| also| very)? (?:(?:important|worth|possible"
    r"|clear|unclear|likely|unlikely|necessary|best|true|known|said|believed|estimated|recommended"
    r"|easy|hard|difficult) (?:to|that|whether|if|\w+ing)\b|raining|snowing)"
    r"|it (?:rain|snow|seems|appears that|turns out|(?:takes|took) .{1,40} to )"
)
_ATTACHMENT = re.compile(" (?:of|in|on|at|for|from|with) ")
_NAME = re.compile(r"(?:(?:Dr|Mr|Mrs|Ms|Prof)\.? )?[A-ZÀ-Þ][\w'-]+(?: [A-ZÀ-Þ][\w'-]+)+")


def is_verb(word: str) -> bool:
    """Whether this is surely a finite verb, or else a participle."""
    is_past = len(word) > 3 and word.islower() and word.endswith("ed") and word[-3] != "e"
    return is_past or word in _AUXILIARIES or word in _PAST_TENSES or word == "agreed"


def subject_of(sentence: str) -> str:
    """The words before the verb of a cleaned sentence. Empty if they name nothing."""
    words = sentence[_subject_start(sentence) :].split()[: _LONGEST_SUBJECT + 2]
    if not words or words[0].lower().partition("'")[0] in _NO_SUBJECTS:
        return ""
    for end, (before, word) in enumerate(zip(words, words[1:], strict=False), 1):
        if before.lower() in _BEFORE_A_NOUN or before.endswith(("'s", "s'")):
            continue
        following = words[end + 1] if end + 1 < len(words) else ""
        if _ends_a_subject(before, word.rstrip(".,;:!"), following.rstrip(".,;:!")):
            return " ".join(words[:end]).rstrip(",")
    return ""


def head_of(subject: str) -> str:
    """The word "price" of "The full price of a room"."""
    return _ATTACHMENT.split(subject)[0].rpartition(" ")[2]


def with_subject(sentence: str, before: str, subject: str) -> str:
    """The sentence without its first pronoun, if the one `before`, or its subject, can stand in."""
    start = _subject_start(sentence)
    found = _PRONOUN.match(sentence, start)
    if not found or _EMPTY_IT.match(sentence, start):
        return sentence
    pronoun = found[1].lower()
    if pronoun in ("he", "she", "his", "her") and not _NAME.search(subject):
        # As in "The firm hired Ann Lee. She is 40."
        names = (n for n in _NAME.finditer(before) if not _follows_a_preposition(before, n.start()))
        subject = next((n[0] for n in names if not n[0].startswith("The ")), subject)
    is_plural = pronoun in ("they", "their")
    if not subject or _is_plural(subject) not in (is_plural, None):
        return sentence
    if start and subject.startswith(("The ", "A ", "An ")):
        subject = subject[0].lower() + subject[1:]
    ending = "'s" if pronoun in ("his", "her", "its", "their") else ""
    rest = re.sub("^'re ", " are ", sentence[found.end() :])
    return sentence[:start] + subject + ending + rest


def _subject_start(sentence: str) -> int:
    """After an opening such as "In 1990," or "However,"."""
    opening = _OPENING.match(sentence)
    is_apposition = opening and re.match(r"(?:a|an|who|which)\b[^,]*,", sentence[opening.end() :])
    return opening.end() if opening and not is_apposition else 0


def _ends_a_subject(before: str, word: str, following: str) -> bool:
    if before.endswith(",") or word.startswith("(") or word in _AFTER_A_SUBJECT or is_verb(word):
        return True
    if not word.islower() or following in _AUXILIARIES:
        return False
    if word.endswith("s") and not word.endswith(("ss", "us", "is", "'s", "as")):
        # "The museum opens", but not "The red cars stopped".
        return not is_verb(following) and following not in (*_PRESENT_TENSES, "of", "and")
    return word in _PRESENT_TENSES and bool(_is_plural(before))


def _is_plural(subject: str) -> bool | None:
    """None for a name that ends in s."""
    last = head_of(subject)
    if " and " in _ATTACHMENT.split(subject)[0] or last.lower() in _PLURALS:
        return True
    if last.endswith("s") and not last.endswith(("ss", "us", "is")):
        return last.islower() or None
    return False


def _follows_a_preposition(sentence: str, place: int) -> bool:
    return sentence[:place].lower().endswith(("in ", "at ", "of ", "from ", "to ", "the ", "on "))
