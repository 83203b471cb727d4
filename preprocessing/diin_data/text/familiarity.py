"""Whether a vocabulary knows enough of a sentence for a model to read it."""

import re
from collections.abc import Callable, Mapping

# An English vocabulary has many of these, from names and quotations, but no model learned them.
_FUNCTION_WORDS = {
    "Dutch": "de het een niet geen zijn van op en ook maar heeft wordt naar voor dat deze",
    "French": "le la les un une des de du ne pas est sont sur dans et au aux il elle avec qui n l",
    "German": "der die das den dem ein eine einen nicht kein keine ist sind und im auf mit er sie",
    "Italian": "il lo la gli le un una non è sono di del della nel nella con che sul sulla e",
    "Portuguese": "o os um uma não está estão é de da em na com que uma seu sua são pelo",
    "Spanish": "el la los las un una está están es de del en con que y por para su muy tiene",
}
_LEARNED_SHARE = 0.9  # of a language's function words, in the vocabulary of a model that knows it
_LETTERS = re.compile(r"[^\W\d_²³¹¼-¾]+")


class Familiarity:
    def __init__(self, word_ids: Mapping[str, int]) -> None:
        lists = [set(words.split()) for words in _FUNCTION_WORDS.values()]
        learned = [w for w in lists if len(w & word_ids.keys()) >= _LEARNED_SHARE * len(w)]
        self.foreign = set().union(*lists).difference(*learned)
        self.known = set(map(str.lower, word_ids)) - self.foreign

    def is_mostly_unknown(self, text: str) -> bool:
        """Names do not count: nobody knows them all, and a spelling is all that they have."""
        words = _LETTERS.findall(text.replace("n't", ""))
        unknown = [word for word in words if word.lower() not in self.known]
        count = sum(word == word.lower() or word.lower() in self.foreign for word in unknown)
        known = len(words) - len(unknown)
        return count >= max(known, 2) or (bool(words) and not known)


def is_mostly_in_pieces(text: str, is_one_piece: Callable[[str], bool]) -> bool:
    """For an encoder, which reads jargon well by its pieces, and another language badly."""
    words = _LETTERS.findall(text)
    broken = [word for word in words if not (is_one_piece(word) or is_one_piece(word.lower()))]
    whole = len(words) - len(broken)
    count = sum(word == word.lower() for word in broken)  # names do not count
    return count >= max(2 * whole, 3) or not (whole or "".join(broken).isascii())
