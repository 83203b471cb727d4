"""Substitutions that remove Markdown, HTML and citation marks, and leave what the text says.

A graph has no parser, so these are RE2's expressions. Without look-ahead, `(keep)|remove` replaced
by `\\1` states an exception. Each takes linear time. They see the text between two line breaks.
"""

from diin_data.text.substitutions import Rules

# Most sentences are like this, and no rule changes them.
PLAIN = r"""(?:[A-Z]|[a-z][a-z])(?:[A-Za-z0-9,.;:!?%$/-]| [A-Za-z0-9$]|'[a-z])*"""
BLOCK_TAGS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|figcaption|figure"
    "|footer|form|h[1-6]|head|header|hr|html|li|main|nav|ol|p|pre|section|summary|table|tbody|tfoot"
    "|thead|title|tr|ul"
)
_INLINE_TAGS = (
    "a|abbr|b|bdi|big|button|cite|code|del|dfn|em|font|i|img|ins|kbd|label|mark|nobr|o:p|q|samp"
    "|small|span|strike|strong|sub|sup|time|tt|u|var|wbr"
)
# An attribute has a value, so that "a <b and c> d" is no tag.
ATTRIBUTES = r"(?:\s[^<>=]*=[^<>]*|\s*/?)>"
INLINE_TAG = (
    rf"(?i:</?(?:{_INLINE_TAGS}){ATTRIBUTES}|</[a-z][\w:-]+>"
    r"""|<[a-z][\w:-]*\s+[\w:-]+=["'][^<>]*>)"""
)
HIDDEN = (
    r"(?i:<!--(?:[^<]|<[^!])*?-->|<[!?](?:doctype|xml)[^<>]*>"
    r"|<(?:script|style)\b[^<>]*>(?:[^<]|<[^s]|<s[^ct]|<st[^y])*?</(?:script|style)>)"
)
INNER_BREAK = r"<(?i:br) ?/?>\s*([a-z])"  # it only wraps a sentence
ENTITY = r"&#?[A-Za-z0-9]{1,32};"

LINK_TARGET = r"""\((?:[^\s()\[]|\([^\s()]*\))*(?: "[^"\n]*")?\)"""
_NUMBERS = r"[1-9]\d{0,2}(?: ?[,;–-] ?\d{1,3})*"
_NUMBERED = rf"(?:\[\[{_NUMBERS}\]\]|\(\[{_NUMBERS}\]\)|\^?\[{_NUMBERS}\]|\\\[{_NUMBERS}\\\])"
_NAMED = (
    r"(?i:\[\^[\w-]+\]|\[(?:citation needed|edit)\]|【[\d:, ]+(?:†[^【】]*)?】"
    r"|[\[(](?:source|doc|document|ref|note|cite|passage)s?[ :_#]*\d+(?:, ?[a-z]* ?\d+)*[\])]"
    r"|\[sources?: [^\[\]\n]*\]|\([a-z-]+ et al\.?,? \d{4}[a-z]?\))"
)
CITATION = rf"(?:(?:{_NUMBERED}|{_NAMED})(?:{LINK_TARGET})?)"
_CITATIONS = rf"{CITATION}(?:,? ?{CITATION})*"
SUPERSCRIPTS = "[¹²³⁴-⁹][⁰¹²³⁴-⁹]*"
# "The range is [1, 5]" and "argv[1]" cite nothing.
_BEFORE_LIST = "is|are|was|be|in|of|to|list|array|range|interval|returns|equals"
_LIST = rf"(?:\b(?:{_BEFORE_LIST})|=) \[\d+,[^\[\]]*\]"
_INDEXED = r"(?:[\w.]_[A-Za-z0-9]+|\b(?:arr|array|arg[sv]|data|items|list|nums|values|xs))\[\d+\]"

BULLETS = "•◦▪▫‣⁃·∙●○■□►▶➢➤✓✔–—\uf0a7\uf0b7"  # the last two are Word's
LIST_MARK = rf"(?:[-*+{BULLETS}] |[•◦▪‣●]|\d{{1,3}}[.)] |\(\d{{1,2}}\) |\(?[a-h]\) |[a-h]\. )"
_BEFORE, _AFTER = r"""([\s(\["'/*_~—–-])""", r"""([\s)\]"'/*_~.,;:!?\[—–-])"""

_HTML: Rules = [
    (HIDDEN, ""),
    (INNER_BREAK, r" \1"),
    (rf"(?i)</?(?:{BLOCK_TAGS}){ATTRIBUTES}", "\n\n"),
    (rf"(?i)</t[dh]>\s*<t[dh]{ATTRIBUTES}", " | "),
    (rf"(?i)</?t[dh]{ATTRIBUTES}", ""),
    (r"(?i)([a-z]{3}|[.,;:!?]) ?<sup\b[^<>]*>(?:<a [^<>]*>)?[\[\d, \]]+(?:</a>)?</sup>", r"\1"),
    (r"(?i)<sup>(-?\d+)</sup>", r"^\1"),  # or else ten to the third would be 103
    (r"<s>([^<>]*)</s>", r"\1"),
    (INLINE_TAG, ""),
    (r"<((?:https?://|mailto:)[^\s<>]+)>", r"\1"),
]
_BLOCKS: Rules = [
    (r"[ ]+", " "),
    (r" ?\n ?", "\n"),
    (r"(?m)^(?:> ?)+([^\d= ]|\d+\. |$)", r"\1"),
    (r"(?m)^(?:(?:```+|~~~+) ?[\w+-]*|[-=*_|: ]{3,}|\[[^\[\]\n]+\]: <?https?://.*)$", ""),
    (r"(?m)^#{1,6} (.*?)(?: #+)?$", "\n\\1\n"),
    (r"(?m)^\| ?(.*?) ?\|$", "\n\\1\n"),
    (rf"(?m)^(?:{LIST_MARK} ?)+(?:\[[ xX]\] )?", "\n"),
]
_LINKS: Rules = [
    (rf"({_LIST}|{_INDEXED})|([\s.,;:!?\"'*_%]) ?{_CITATIONS}", r"\1\2"),
    (rf"({_INDEXED})|([^\s\[\](][^\s\[\](^]){_CITATIONS}([.,;:!?\n*])", r"\1\2\3"),
    (rf"(\b[A-Z][a-z]+){_CITATIONS}| ?{_NAMED}", r"\1"),
    (rf"([A-Za-z]{{3}}|[.,;:!?]){SUPERSCRIPTS}", r"\1"),
    (rf"!\[([^\[\]]*)\]{LINK_TARGET}", r"\1"),
    (rf"([^\w\]])\[([^\[\]]+)\](?:{LINK_TARGET}|\[[\w -]*\])", r"\1\2"),
]
# The marks in "3 * 4", "2**3" and "snake_case" neither start nor end a word.
_AROUND_WORDS: Rules = [
    (rf"{_BEFORE}(?:\*\*\*?|~~|__)([^\s*_~]|_[^\s_])", r"\1\2"),
    (rf"([^\s*_~]|[^\s_]_)(?:\*\*\*?|~~|__){_AFTER}", r"\1\2"),
    (rf"{_BEFORE}\*([^\s*](?:[^*]*[^\s*])?)\*{_AFTER}", r"\1\2\3"),
    (rf"{_BEFORE}_([^\s_](?:[^_]|[a-z0-9]_[a-z0-9])*)_{_AFTER}", r"\1\2\3"),
]
_EMPHASIS: Rules = [
    (r"([A-Za-z])`((?i:s|t|d|m|re|ve|ll))\b", r"\1'\2"),
    (r"``([^`']*)''", r'"\1"'),
    (r"`{1,3}([^`\n]+)`{1,3}", r"\1"),
    ("`", "'"),
    (r"\*\*([A-Za-z']+)\*\*", r"\1"),
    *_AROUND_WORDS,
    *_AROUND_WORDS,  # again, since neighbours share the space between them
    # A sentence that was cut out of an emphasised passage has only one of the marks.
    (r"\n[*_]([A-Z])", "\n\\1"),
    (r"([.!?]) ?[*_]{1,3}\n| \*\*\n", "\\1\n"),
    (r"\\([*_#.()\[\]<>$~-])", r"\1"),
]
MARKUP_RULES = [*_HTML, *_BLOCKS, *_LINKS, *_EMPHASIS]

# For the text without its markup and entities.
PUNCTUATION_RULES: Rules = [
    (r"« ?| ?»|''", '"'),
    (r"""([\s(])'([^\s'](?:[^']|[A-Za-z]'[a-z])*)'([\s).,;:!?])""", r'\1"\2"\3'),
    (r"[ ]+", " "),
    (r" ([.,;:!?]+[\s\"])", r"\1"),
    # A heading or a list item ends a sentence.
    (r"""([^\s.,;:!?"。]|[^\s.,;:!?]") ?\n ?\n\s*(\S)""", r"\1. \2"),
    (r"\s+", " "),
]
