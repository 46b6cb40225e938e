"""The sentences of a text that state something, each with the numbers that it cites."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import filterfalse, pairwise
from typing import NamedTuple

from assistant.claims.citations import Marker, markers
from assistant.claims.quotes import quotes, rewrite_quotes
from assistant.text.code import fences_in
from assistant.text.sentences import sentence_ends, unwrapped

# In what follows, \0 stands for a marker's characters.
_GAP = re.compile(r"[\s>(（*_]*")
_ONLY_MARKERS = re.compile(
    r"(?:(?:sources?|see|来源|参见)[:： *]*)?\0[ ,\0]*(?:[)）。.*_]|\n|$)", re.IGNORECASE
)
_ITEM = re.compile(r"[ \t]*+(?:[-*+] |[>|]|\d+[.)、](?!\d))")
_OPENING = re.compile(r"(?:\s|>|[-*+] |\d+[.)] |\d+、|\[[ xX]\] )*+")
_NUMBERING = re.compile(
    r"^\| *\d{1,2} *\||[(（]\d{1,2}[)）]|\b(?:step|page|p\.) \d+|第 ?\d+ ?[步点条页]"
    r"|\blines? \d+(?: ?[-–] ?\d+)?|第 ?\d+(?: ?[-–] ?\d+)? ?行|(?<=\.md):\d+(?:-\d+)?",
    re.IGNORECASE,
)
# A heading, also a bold one above its text, a rule, a link's definition, or the head of a table.
_LAYOUT = re.compile(
    r"^[ \t]*+(?:#{1,6} .*|\*\*[^*\n\d.!。！]{1,60}\*\*(?=\n\s*\S)|\[[^\]\n]+\]: \S+"
    r"|(?=.*\|).*+\n[ \t>]*+(?=.*\|)[-:| ]++)$",
    re.MULTILINE,
)
_NOT_FOUND = re.compile(
    r"""\b(?:notes?|sources?|passages?|search(?:es)?|results?|vault|folder|it|they)\b[^.;]{0,40}?
        (?: (?:\bnot|n['’]t|\bnever)\ (?:\w+\ )?(?:say|mention|record|state|specify|contain|give|explain)\b
          | \b(?:says?|ha[sv]e?|found|returned)\ nothing | \b(?:give|record|mention|contain)s?\ no\b )
    | \bno(?:ne\ of\ (?:your|the))?\ (?:\w+\ )?(?:notes?|mention|record|information)\b
    | \bnothing\ (?:\w+\ ){0,3}(?:notes|about)\b | \bI\ (?:found\ no|do(?:n['’]t|\ not)\ (?:know|see))
    | (?:\bnot|n['’]t)\ (?:\w+\ )?(?:mentioned|recorded|stated|specified)\b
    | (?:\b(?:I|we|search(?:es)?)\b[^.;]{0,40}?|^\W*(?:(?:sorry|\w+ly),?\ )?(?:can?|could|did)\ ?)
      (?:not|n['’]t)\ (?:\w+\ ){0,2}find\b
    | (?:笔记|来源|资料)[^。，]{0,12}(?:没有?|未)(?:[提说记写找]|相关|关于)
    | [没未]有?(?:找到|提到|提及|记录|记载|搜到) | 找不到 | 我不知道""",
    re.IGNORECASE | re.VERBOSE,
)
# Courtesies, and what the assistant does.
_OF_THE_TALK = re.compile(
    r"""^\W*(?:hi|hello|hey|thanks|thank\ you|sure|certainly|of\ course|ok(?:ay)?|sorry|great|good\ \w+
             |you['’]re\ welcome|(?:good)?bye)\b(?:\W+\w+){0,3}\W*$
    | ^\W*(?:let\ me|feel\ free|i\ hope|hope\ th|happy\ to|glad\ to|here(?:\ is|\ are|['’]s)\ what
             |if\ you(?:\ would|['’]d)?\ (?:like|want|need)
             |i(?:['’]ll|\ will|\ can)\ (?:search|look|check|propos|help)
             |i(?:['’]ve|\ have)?\ (?:search|propos|looked\ (?:for|through|up)
                                      |(?:look|check)ed\ (?:\w+\ ){0,3}(?:notes?|web|folder|vault)))
    | ^\W*(?:你好|您好|好的|谢谢|不客气|抱歉|再见).{0,6}$
    | ^\W*(?:如果?你?[还有]?需要|希望.{0,8}帮|我(?:可以|已经?|来)?(?:帮|搜索|查|提议))""",
    re.IGNORECASE | re.VERBOSE,
)
_CONTRAST = re.compile(r"[;；]|(?:,? (?:but|(?:al)?though)|, however,?) |，(?:但是?|不过|可是)")
# After such a word, the notes need not be named again.
_NOR_SAID = re.compile(r"(?:\w+ly )?d(?:o|oes|id)(?: not|n['’]t) (?:say|specify|state|mention|record)\b")
_CLAUSE_END = re.compile(r"[,:] |[，：]| and | ?[—–] ")
_MEASURED = re.compile(
    r"[$€£¥]\d|\d ?(?:[%\u3400-\u9fff](?<![年月日号])|[kmc]?[gml]\b)"
    r"|\b(?:is|are|was|were|ha[ds]|gave|costs?|\w+ed) .{0,20}\d"
)


class Statement(NamedTuple):
    # Where it stands in the text, with its markers.
    start: int
    end: int
    text: str
    # For checking: only what it states, with no numbering, and a block quote in quotation marks.
    wording: str
    ids: tuple[int, ...]


def statements_in(answer: str) -> Iterator[Statement]:
    """Items and table rows are sentences too. Questions, courtesies and "the notes don't say" are none."""
    found = markers(answer)
    text = unwrapped(_outline(answer, found))
    starts, vouched = [marker.start for marker in found], tuple[int, ...]()
    for start, end in pairwise([0, *_ends(text), len(text)]):
        if not text[start:end].strip():
            continue
        inside = found[bisect_left(starts, start) : bisect_left(starts, end)]
        own = tuple(dict.fromkeys(number for marker in inside for number in marker.ids))
        start += len(text[start:end]) - len(text[start:end].lstrip("\n"))
        # "Your note says [1]:" vouches for the items below it that cite nothing.
        if (start == 0 or text[start - 1] == "\n") and not _ITEM.match(text, start):
            vouched = ()
        opening = _OPENING.match(text, start, end)
        first, last = opening.end() if opening else start, start + len(text[start:end].rstrip())
        sentence = " ".join(
            re.sub(r" *\0[\0 ,]*+(?=[.,;:!?。，；：！？]|$)|\0+", "", text[first:last]).split()
        )
        bare, ids = sentence.rstrip('*_ )）"”'), own or vouched
        if is_lead := bare.endswith((":", "：")):
            vouched = own or vouched
        stated = _stated(sentence, is_cited=bool(ids))
        if re.search(r"\w", stated) and not (bare.endswith(("?", "？")) or (is_lead and not own)):
            wording = _NUMBERING.sub(" ", stated)
            is_block_quote = ">" in text[start:first] and not quotes(wording)
            yield Statement(first, last, sentence, f"“{wording}”" if is_block_quote else wording, ids)


def _stated(sentence: str, is_cited: bool) -> str:
    """Without its asides. "The notes don't mention pears, but the harvest was 43 kg" states the harvest."""
    first, *later = _CONTRAST.split(sentence)
    halves, parts = [first, *filterfalse(_NOR_SAID.match, later)], []
    if len(halves) > len(later) and not any(map(_is_aside, halves)):
        return sentence
    if not is_cited and _OF_THE_TALK.match(first[:500]):
        return ""
    for half in halves:
        if not _is_aside(half):
            parts.append(half)
        elif is_cited:
            # A comma may only go on with what was not found, as in "the dentist, the vet or 2024 and 2025".
            clauses = filterfalse(_is_aside, _CLAUSE_END.split(half))
            parts += (own for own in clauses if _MEASURED.search(own))
    return ", ".join(parts)


def _is_aside(text: str) -> bool:
    return any(pattern.search(text[:500]) for pattern in (_NOT_FOUND, _OF_THE_TALK))


def _outline(answer: str, found: Sequence[Marker]) -> str:
    """With markers as \\0, and with blanks over code and layout. All else keeps its place."""
    characters = list(answer.replace("\0", " "))
    for marker in found:
        characters[marker.start : marker.end] = "\0" * (marker.end - marker.start)
    lines = "".join(characters).split("\n")
    for fence in fences_in(answer):
        lines[fence.start : fence.stop] = [" " * len(line) for line in lines[fence.start : fence.stop]]
    return _LAYOUT.sub(
        lambda part: part[0] if "\0" in part[0] else re.sub(".", " ", part[0]), "\n".join(lines)
    )


def _ends(text: str) -> Iterator[int]:
    """Markers after a full stop belong to the sentence before them. A quote, a row or a `；` splits none."""
    outline = rewrite_quotes(text, lambda quote: re.sub(r"[.!?。！？](?=.)", "_", quote))
    # An item whose only markers close it is one sentence too.
    whole = r"(?m)^[ \t]*+(?:\|.*|(?:[-*+]|\d+[.)]) [^\0\n]*+(?=\0[\0 ,.。]*+$)|\d+\.(?= ))"
    outline = re.sub(whole, lambda row: re.sub(r"[.!?。！？]", ",", row[0]), outline)
    # A run of markers closes a sentence as a mark of emphasis does.
    closed = re.sub(r"(?<! )(?: *+\0++)++", lambda run: "_" * (len(run[0]) - 1) + " ", outline)
    gap_end, markers_follow = -1, False
    for end in sentence_ends(closed.replace("；", "，")):
        # Every break in a run of blank lines has the same text after it, so that is looked at once.
        if end > gap_end and (gap := _GAP.match(outline, end)):
            gap_end = gap.end()
            markers_follow = _ONLY_MARKERS.match(outline, gap_end) is not None
        if not markers_follow:
            yield end
