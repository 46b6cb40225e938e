"""Finding keys and passwords in text."""

import re
from collections.abc import Iterable, Iterator, Set
from functools import cache, lru_cache

PLACEHOLDER = re.compile(r"SECRET_[0-9a-f]{8}")
BLANK = "•••"

# Every key of a known make is such a run. Nothing else is worth the library's many patterns.
_LONG_RUN = re.compile(r"[A-Za-z0-9_+/=:.-]{20,2000}")
_BEFORE_A_RUN = 60
# Notes are prose, which the library was not made for, and it knows few makers of models.
_OTHER_MAKES = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:sk|tvly|xai|pplx)-|(?:hf|gsk|ntn|secret|github_pat|[sr]k_test)_)(?=[\w-]*[0-9A-Z])"
    r"(?=[\w-]*[A-Za-z0-9]{16})[\w-]+|(?<![A-Za-z0-9])(?:AIza[\w-]{30,}|(?:LTAI|AKID|AKLT)[A-Za-z0-9]{12,})",
    re.ASCII,
)
_BEARER = re.compile(r"\b(?:Bearer|Basic) (?=\S*\d)([\w+/=.~-]{16,})", re.ASCII)
_IN_AN_ADDRESS = re.compile(r"://[^\s:/@]{0,100}:(?!\d+[/?#])(\S{1,200})@[\w\[]")
_KEY_BLOCK = re.compile(
    r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-*+((?:(?!--- ?END).){0,20000}+)", re.DOTALL
)
# A passage can begin in the middle of such a block.
_KEY_LINE = re.compile(r"^[ \t>]*+(?=.*[a-z])(?=.*[A-Z])([A-Za-z0-9+/]{60,76}={0,2})[ \t]*$", re.MULTILINE)
_IN_OTHER_LANGUAGES = (
    *("密码", "密碼", "口令", "パスワード", "비밀번호", "пароль", "kennwort", "passwort", "wachtwoord"),
    *("senha", "contraseña", "hasło", "lösenord"),
)
_PASSWORD = (
    rf"pass(?:word|wd|phrase|code)|{'|'.join(_IN_OTHER_LANGUAGES)}|mot[ ]de[ ]passe"
    r"|wi-?fi[ ]key|(?:recovery|backup)[ ]code|security[ ]answer"
)
# These also mean other things, so their value has to look made up.
_SHORT_LABEL = r"(?<![a-z])(?:pwd|pw|pass|pin(?:[ _](?:code|number)|码)?)"
_TOKEN = r"secret|token|(?:api|access|secret|private|licen[cs]e)[ _-]?key|[密秘]钥|令牌"
# Each label has one of these. Most notes have none, which is ten times quicker to see.
_IN_EVERY_LABEL = (
    "pass",
    "pw",
    "pin",
    "secret",
    "token",
    "key",
    "密",
    "秘",
    "令",
    " code",
    "y answer",
    *_IN_OTHER_LANGUAGES,
)
_LABELLED = re.compile(
    rf"""(?: (?P<password>{_PASSWORD}) | (?P<short>{_SHORT_LABEL}) | {_TOKEN} ) ["'*`\]]*+
        (?: (?P<aside>[ ]?[(（][^()（）\n]{{1,30}}[)）]\**)?
            [ \t]*+ (?:\n(?=:[ ]))? (?P<sign>::?|：|=>?) (?:\*\*(?=\s))? [ \t]*+ (?P<below>\n[ \t>-]*+)?
          | [ ](?:for|of|to)[ ][^:\n]{{1,40}}: [ \t]*+
          | [ \t]*+ (?: \| | (?(password)(?P<dash>(?<=[ ])[-–—][ ])|(?!))
                    | (?P<is> (?:(?:for|of|to)[ ][^,;:\n]{{1,40}}?[ ])? is[ \t:] | [是为][:：]? ) ) [ \t]*+
          | (?(password)[ ]|(?!))
        ) (?=(?P<rest>[^\n]{{1,300}}))""",
    re.IGNORECASE | re.VERBOSE,
)
# As password managers name them in their exports.
_ONLY_IN_COLUMNS = r"t?otp(?:auth|secret|url)?|cv[cv]|card_?number|clave"
_COLUMN = re.compile(
    rf"[\W_]*(?:\w+[ _])?(?:\w{{0,6}}(?:{_PASSWORD})|{_SHORT_LABEL}|{_TOKEN}|{_ONLY_IN_COLUMNS})"
    r"(?:(?<=word|code)s| ?\d| ?[(（].*)?[\W_]*",
    re.IGNORECASE,
)
# In such a column anything is a secret, but for a blank or a word that says that there is none.
_EMPTY_CELL = re.compile(
    r"[*x•.…_:-]+|<[^<>]*>|{{.*}}|\$[A-Z_]+|(?:see|ask|same|in the|your|not?) .*"
    r"|true|false|none|null|string|required|optional|password|admin|root|guest|test|unknown|(?:un)?changed",
    re.IGNORECASE,
)
_CODES = re.compile(r"(?:recovery|backup) codes?", re.IGNORECASE)
_NEXT_CODE = re.compile(r"(?:[\s,;:>*`-]|\d\d?[.)] ){1,40}+(?=[A-Za-z]*+[\d-])([A-Za-z0-9-]{4,64}+)")
_BAR = re.compile(r"(?<!\\)\|")
_DASHES = re.compile(r"[\s|:>-]*-[\s|:-]*")
_QUOTED = re.compile(r"""(["'`]|\*\*)(.+?)\1|[“「](.+?)[”」]""")
_NO_SECRET = re.compile(
    r"[<{$%\[(].*|.*(?:{{|}}).*|[*x•.…_-]+|.*://.*|(?:see|ask|same|in the|your|not?)\b.*"
    r"|true|false|yes|none|null|n/a|string|str"
    r"|required|optional|pass|password]?|admin|root|guest|test|changed|unknown|unchanged",
    re.IGNORECASE,
)
# "The password is sunshine." gives it away, and "the password is wrong." or "is kept in the safe" does not.
_CLOSING_WORD = re.compile(
    r"[A-Za-z]++(?: *(?:[,;!)|]|\.(?!\w)|[^\x00-\x7f]|$)| (?:and|but|now|for|on|at)\b| [(-])"
)
_SUPPOSING = re.compile(
    r"(?i)\b(?:if|when|once|unless|until|whether|while|because|which|what)\b[^.,;:!?\n]*\Z"
)
_DESCRIBES = re.compile(
    r"\w+(?:[^e]ed|[ai]ble|less)|(?:in|un)?(?:correct|valid|secure|safe|necessary|known|set)|wrong|right|empty|blank"
    r"|missing|weak|strong|long|short|simple|easy|hard|good|fine|okay|different|unique|random|private|public|secret"
    r"|hidden|shown|given|sent|kept|lost|forgotten|stolen|reset|written|read|below|above|here|there|this|that|what"
    r"|enough|important|present|absent|mandatory|temporary|default|similar|identical|sensitive|text|plaintext"
    r"|ready|mine|yours|ours|theirs|generic|changing|still|often|always|never|also|only|just|bad"
)
# Visa, Mastercard, American Express, JCB, Discover and UnionPay, with or without their gaps.
_CARD = re.compile(
    r"(?<![\w/=-])(?<!\d[.,])"
    r"(?:(?:2[2-7]|4\d|5[1-5]|35|6[025])\d\d([ -]?)\d{4}\1\d{4}\1\d{4}(?P<more>\1\d{3})?"
    r"|3[47]\d\d([ -]?)\d{6}\3\d{5})(?![A-Za-z0-9_-]|\.\d)",
    re.ASCII,
)
# A shorter secret could be part of an ordinary word. A longer one is also known by its start, if it was cut.
_WORD, _START = 12, 20
_SHORTEST_PASSWORD, _SHORTEST_TOKEN, _LONGEST_PHRASE = 4, 10, 8


def find_secrets(text: str) -> frozenset[str]:
    found = {
        *_of_known_makes(text),
        *_labelled(text),
        *_recovery_codes(text),
        *_in_columns(text),
        *_cards(text),
    }
    for pattern in (_BEARER, _IN_AN_ADDRESS, _KEY_LINE):
        found.update(value for value in pattern.findall(text) if not _NO_SECRET.fullmatch(value))
    for block in _KEY_BLOCK.findall(text):
        lines = re.split(r"\s|\\n", block)
        found.update(line for line in lines if re.fullmatch(r"[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]+=+", line))
    return frozenset(value for value in found if not PLACEHOLDER.search(value))


# For messages, which each request repeats.
secrets_in = lru_cache(maxsize=2048)(find_secrets)


def any_of(secrets: Iterable[str]) -> re.Pattern[str]:
    ordered = sorted(secrets, key=lambda secret: (-len(secret), secret))
    whole = (
        re.escape(s) if len(s) >= _WORD else rf"(?<![A-Za-z0-9]){re.escape(s)}(?![A-Za-z0-9])"
        for s in ordered
    )
    cut = (rf"{re.escape(s[:_START])}[A-Za-z0-9_+/=-]*" for s in ordered if len(s) > _START and "//" not in s)
    return re.compile("|".join([*whole, *cut]))


def blanked(text: str, secrets: Set[str]) -> str:
    """With dots in place of each, for text in which a placeholder would never be swapped back."""
    held = [secret for secret in secrets if secret[:_START] in text]
    return any_of(held).sub(BLANK, text) if held else text


def _of_known_makes(text: str) -> Iterator[str]:
    for run in _LONG_RUN.finditer(text):
        if run[0].islower() and not re.search(r"\d", run[0]):
            continue
        yield from _OTHER_MAKES.findall(run[0])
        start = max(run.start() - _BEFORE_A_RUN, 0)
        window = text[start : run.end() + 1]
        for found in (found for pattern in _library() for found in pattern.finditer(window)):
            is_inside_a_word = re.search(r"[A-Za-z0-9]\Z", window[: found.start()])
            if len(value := found[found.lastindex or 0]) >= 16 and found.lastindex:
                yield value
            elif start + found.end() > run.start() and not is_inside_a_word:
                # Several patterns stop before the key does.
                value = text[start + found.start() : run.end()].strip(' \n\t"=:.')
                yield from [value] if len(value) >= 20 else []


@cache
def _library() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    # The first is no secret, and for the others the library finds only a part.
    left_out = ("IPPublicDetector", "PrivateKeyDetector", "BasicAuthDetector")
    kinds: list[type] = list(get_mapping_from_secret_type_to_class().values())
    plugins = [kind() for kind in kinds if kind.__name__ not in left_out and hasattr(kind, "denylist")]
    return [pattern for plugin in plugins for pattern in plugin.denylist]


def _labelled(text: str) -> Iterator[str]:
    lower = text.casefold()
    for found in _labels_in(text) if any(part in lower for part in _IN_EVERY_LABEL) else ():
        rest, is_field = found["rest"], bool(found["password"] and found["sign"] and not found["below"])
        if found["aside"] and " " in rest.strip():  # As in "password (str): the one to log in with".
            is_field = False
        if re.search(r"[?&]\w*\Z", text[max(found.start() - 20, 0) : found.start()]):  # In a web address.
            rest = re.split("[&#]", rest)[0]
        if quoted := _QUOTED.match(rest):
            value = quoted[2] or quoted[3]
        elif is_field and not (_looks_made_up(word := _first_word(rest)) and len(word) >= _SHORTEST_PASSWORD):
            value = re.split(r"[,;|`，。；（]|\. | \(", rest)[0].rstrip(". \t")
        else:
            value = _first_word(rest)
        shortest = _SHORTEST_PASSWORD if found["password"] or found["short"] else _SHORTEST_TOKEN
        plausible = len(value.split()) <= _LONGEST_PHRASE if is_field else _looks_made_up(value)
        if found["password"] and found["is"] and not plausible:
            is_supposed = _SUPPOSING.search(text[max(found.start() - 60, 0) : found.start()])
            describes = is_supposed or (value.islower() and _DESCRIBES.fullmatch(value))
            plausible = bool(quoted or (_CLOSING_WORD.match(rest) and not describes))
        # With only a space or a dash before it, a year or a size is more likely than a password.
        is_loose = found["dash"] or found[0] == f"{found['password']} "
        if is_loose and not re.search(r"[A-Za-z].*\d|\d{6}", value):
            continue
        if plausible and len(value) >= shortest and _is_no_blank(value):
            yield value


def _labels_in(text: str) -> Iterator[re.Match[str]]:
    """They may overlap, as in "the key for staging. Its password is"."""
    at = 0
    while found := _LABELLED.search(text, at):
        yield found
        at = found.start() + 1


def _recovery_codes(text: str) -> Iterator[str]:
    """They come in a list, or in groups, and all have one length."""
    for label in _CODES.finditer(text):
        codes, at = list[str](), label.end()
        while (found := _NEXT_CODE.match(text, at)) and len(found[1]) == len((codes or [found[1]])[0]):
            codes.append(found[1])
            at = found.end()
        if len(codes) > 1 or re.search(r"[A-Za-z].*\d", "".join(codes)):
            yield from codes


def _in_columns(text: str) -> Iterator[str]:
    """Of a table, under a heading that names a password. A sheet's table goes on after an empty row."""
    columns, lines = dict[int, str](), text.split("\n") if "|" in text else []
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if "|" not in line:
            continue
        cells = [cell.strip() for cell in _BAR.split(line.strip().removeprefix("|"))]
        named = (
            {at: cell for at, cell in enumerate(cells) if len(cell) < 30 and _COLUMN.fullmatch(cell)}
            if "|" not in above
            else {}
        )
        if named or ("|" in below and _DASHES.fullmatch(below)):
            columns = named
            continue
        codes = (cells[at] for at, name in columns.items() if at < len(cells) and "cv" in name.lower())
        yield from (code for code in codes if re.fullmatch(r"\d{3}", code))
        for cell in (*(cells[at] for at in columns if at < len(cells)), *_in_row(cells)):
            value = quoted[2] if (quoted := re.fullmatch(r"(`|\*\*?)(.+)\1", cell)) else cell
            if len(value) >= _SHORTEST_PASSWORD and not _EMPTY_CELL.fullmatch(value):
                yield from (value, value.replace("\\|", "|"))


def _in_row(cells: list[str]) -> Iterator[str]:
    """Of a table that runs sideways, or of an export with no header, between the login and the site."""
    if len(cells[0]) < 30 and _COLUMN.fullmatch(cells[0]) and re.search(_PASSWORD, cells[0], re.IGNORECASE):
        yield from filter(_looks_made_up, cells[1:])
    for login, cell, site in zip(cells, cells[1:], cells[2:], strict=False):
        if "@" in login and site.startswith("http") and re.search("[A-Za-z]", cell) and _looks_made_up(cell):
            yield cell


def _cards(text: str) -> Iterator[str]:
    """The last digit checks the others, by Luhn's rule. Three more digits may be its own, or its code."""
    for found in _CARD.finditer(text):
        for number in {found[0], found[0].removesuffix(found["more"] or "")}:
            digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
            if (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0:
                yield number


def _is_no_blank(value: str) -> bool:
    """A password may begin as a template's blank does."""
    is_mixed = re.search(r"\d", value) and not re.search(r"[\s<>{}]|://|^\$\w+$", value)
    return bool(is_mixed or not _NO_SECRET.fullmatch(value))


def _first_word(text: str) -> str:
    word = re.split(r"[^!-~À-ɏ]", text)[0].rstrip(".,;")
    return word.rstrip(")]") if "(" not in word and "[" not in word else word


def _looks_made_up(word: str) -> bool:
    return " " not in word and bool(re.search(r"\d|[a-z][A-Z]|\w[!@#$%^&*+]", word))
