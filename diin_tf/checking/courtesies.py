"""What a writer says around the facts. Each pattern is narrow: what it takes goes unchecked."""

import re

# The rest of a courtesy has no number, and no further clause that could carry a fact.
_REST = r"(?:(?!\b(?:but|because|although|though|however|since)\b|, (?:and|as|which)\b)[^\d;:])*"
_OFFER = (
    r"(?:please |just )?(?:let (?:me|us) know|feel free to (?:ask|reach|let|contact|get|follow)"
    r"|(?:do not|don't) hesitate)"
)
_INTERJECTION = (
    r"sure(?: thing)?|certainly|of course|absolutely|okay|ok|yes|no|hi(?: there)?|hello|great"
)
_COURTESIES = (
    rf"{_INTERJECTION}|no problem|you're welcome|good luck|enjoy|thanks|thank you|sorry|cheers",
    r"(?:best|kind|warm) (?:regards|wishes)|(?:dear|hi|hello) \w+|have a (?:nice|good|great) \w+",
    r"enjoy your \w+|(?:that's |that is |what )?(?:an? )?(?:great|good|excellent) question",
    r"(?:i |we )?hope (?:this|that|it|you)(?: \w+){0,2} "
    rf"(?:help|answer|clarif|clear|find|enjoy|useful){_REST}",
    rf"(?:if you [^\d]{{1,100}}?)?{_OFFER}{_REST}",
    r"(?:thanks|thank you)(?: so much| very much)? for(?: \w+){1,5}",
    rf"(?:i'm |i am |i'd be |i would be )?(?:happy|glad) to (?:help|assist|explain){_REST}",
    rf"i (?:can|will) help{_REST}|i apologi[sz]e for{_REST}|(?:i'm |i am )?sorry for{_REST}",
    r"(?:(?:i'm |i am )?sorry,? (?:but )?|unfortunately, )?i (?:don't|do not|can't|cannot|couldn't"
    rf"|could not) (?:know|help|answer|find|have (?:enough|that|any) information){_REST}",
    r"(?:here(?:'s| is| are)|below (?:is|are)) (?:what i (?:found|know)|(?:[\w-]+ ){0,4}(?:summary"
    r"|overview|answer|list|points|facts|details|findings|breakdown|steps|takeaways))"
    r"(?: (?:of|from|about|on|to|for)(?: [a-z'-]+){1,6})?",
)
_COURTESY = re.compile(rf"(?i)(?:(?:{_INTERJECTION})[,!] )?(?:{'|'.join(_COURTESIES)})[^\w]*")

_DOCUMENTS = (
    r"(?:the|your|these) (?:provided |given |retrieved |available )?(?:sources?|documents?|context"
    r"|passages?|texts?|article|information|notes)(?: provided| given| above)?"
)
_PREAMBLE = re.compile(
    rf"(?i)(?:(?:{_INTERJECTION}|however|also|additionally|in addition|furthermore|moreover|finally"
    r"|overall|in (?:short|summary|conclusion)|to (?:sum up|summari[sz]e)|unfortunately"
    rf"|(?:according to|based on) {_DOCUMENTS}), "
    rf"|{_DOCUMENTS} (?:says?|states?|mentions?|notes?|indicates?) that |(?:please )?note that "
    r"|it(?:'s| is) (?:important to note|worth noting) that |(?:answer|note|summary): )+(?=\S)"
)


def is_courtesy(sentence: str) -> bool:
    return bool(_COURTESY.fullmatch(sentence))


def without_preamble(sentence: str) -> str:
    """No source supports "According to the documents," or "In short,"."""
    if not (found := _PREAMBLE.match(sentence)):
        return sentence
    rest = sentence[found.end() :]
    return rest[0].upper() + rest[1:]
