"""What the names of columns suggest, in any letter case. A name alone decides nothing."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from string import ascii_lowercase

from seqcluster.readers.cells import MONTHS

XES_CASE = "case:concept:name"
XES_EVENT = "concept:name"
XES_TIME = "time:timestamp"
XES_LIFECYCLE = "lifecycle:transition"

TIME_UNITS = ("year", "quarter", "month", "week", "date", "day", "hour", "time", "minute", "second")
YEARS = range(1600, 2101)

_CALENDAR = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|"
    "oct(ober)?|nov(ember)?|dec(ember)?|mon(day)?|tue(s|sday)?|wed(nesday)?|thu(rs?|rsday)?|"
    "fri(day)?|sat(urday)?|sun(day)?"
)
_ORDINALS = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last|"
    "one|two|three|four|five|six|middle|morning|noon|afternoon|evening|night"
)
_ITEMS = "item|token|step|event|state|action|activity|value|col|column|field|header"
_UNITS = rf"({'|'.join(TIME_UNITS)}|sec|wave|period|semester)s?"
_TIMES = rf"{_UNITS}|t|age|yr|wk|hr"
# German, French and Spanish. Only the names distinguish (shop, month) from (school, pupil).
_FOREIGN_TIMES = (
    "zeit|jahr|monat|woche|stunde|temps|ann[eé]e|mois|jour|heure|tiempo|año|mes|d[ií]a|hora"
)
_INSTANTS = "t|ts|(date ?)?time|time ?(stamp|step|point|idx|index)s?|step|frame"
_STEPS = "visit|position|pos|order|seq|sequence|round|trial|cycle|occasion|when|qtr|term"
_CASES = (
    "case|subj|subject|participant|respondent|person|individual|household|patient|student|user|"
    "customer|client|member|visitor|session|ticket|invoice|transaction|trace|sample|series|"
    "who|actor|run|trajectory|track"
)
_WORDS_ENDING_IN_ID = r"(ac|hum|val|pa|sa|la|gr|br|sol|qu|flu|lip|rap|mb|am|o|\bm|\bb|\bk|\ba)id"
_CALENDAR_WORD = re.compile(rf"(?<![a-z])({_CALENDAR}|spring|summer|autumn|fall|winter)(?![a-z])")
_NUMERAL = re.compile(r"[-_ .]*\d+(?:\.\d+)?(?:(?:st|nd|rd|th)\b)?")


def _compile_matcher(pattern: str) -> Callable[[str], bool]:
    """Return a test of a name's lower-case words, so that `case_id` and `Case Id` agree."""

    def match_name(name: str) -> bool:
        words = " ".join(re.findall(r"[^\W_]+|#", name.casefold()))
        return re.fullmatch(pattern, words) is not None

    return match_name


is_id = _compile_matcher(
    rf"(?!.*{_WORDS_ENDING_IN_ID}$).*id|id \D+|idx|index|row|rownames?|unnamed 0|#|.*name|"
    rf"({_CASES}|row|seq|order) ?(id|no|nr|num|number|key)|{_CASES}"
)
is_case = _compile_matcher(r"(case|trace) ?(id|no|number|concept name)?")
is_label = _compile_matcher(
    r"(true ?|class ?)?(label|class|clust|cluster|target|group|species)( ?id)?|sex|gender"
)
is_remark = _compile_matcher(r"(remark|note|comment)s?|description")
is_count = _compile_matcher(r"n|counts?|freq|frequency|weights?|occurrences")
is_time = _compile_matcher(
    rf"({_TIMES}|{_FOREIGN_TIMES}|{_INSTANTS}|{_STEPS})"
    r" ?(id|no|nr|num|number|index|of .+|in .+|m?s|utc)?|"
    rf".+ ({_TIMES}|{_INSTANTS}|at|order|index)|time.+|.+time(stamp)?|"
    r"(begin|start|end|stop)( .+)?|from|to"
)
is_instant = _compile_matcher(_INSTANTS)
is_end = _compile_matcher(rf"(.+ )?t?(end|stop|finish|until)( .+|{_TIMES})?|to")
is_duration = _compile_matcher(r".*duration.*|(.+ )?(dur|length)( .+)?")
is_activity = _compile_matcher(r"(activity|event|task) ?(name|type|id|code|label)?|concept name")
is_event = _compile_matcher(
    r"(.+ )?(activity|event|action|state|status|page|url|item|product)s? ?"
    r"(name|type|id|code|label|path)?|concept name"
)
is_code = _compile_matcher(
    r"(.+ )?(id|eventid|(type|activity|action|state|status|page|item)(s|id)?)|.*code"
)
is_sequence = _compile_matcher(
    r"(.+ )?(seq|path|items|tokens|events|states|steps)|.*(sequences?|trajectory|scanpath)"
)
is_route = _compile_matcher(r".*(path|items|tokens|events|states)")
is_lagged = _compile_matcher(r"(prev|previous|prior|next|old|lag|from) .+|previous.+|referr?er.*")
is_measurement = _compile_matcher(
    r".*(temp|humid|press|wind|speed|rain|precip|volume|price|rate|power|volt|energy).*|"
    r"(.+ )?(open|high|low|close|min|max|avg|mean|total|count|cases|[xyz])( .+)?"
)
is_coordinate = _compile_matcher(r"(.+ )?([xyz]|lat(itude)?|lo?ng?|longitude)( .+)?")
is_ordinal = _compile_matcher(
    rf"({_CALENDAR}|{_ORDINALS})( ?({_ITEMS}))?|({_ITEMS})( [a-z]| ?({_ORDINALS}))"
)
is_item = _compile_matcher(rf"({_ITEMS})( ?\d+)?")
is_total = _compile_matcher(r"(grand )?(totals?|totale|sum|summe|gesamt|mean|average)")


def are_lettered(names: Sequence[str]) -> bool:
    """Return True for `a,b,c`, as in a spreadsheet, or another run of the alphabet."""
    return all(len(name) == 1 for name in names) and "".join(names).casefold() in ascii_lowercase


def are_coordinates(names: Sequence[str]) -> bool:
    return ",".join(names).casefold() in ("x,y", "x,y,z")


def are_variables(names: Sequence[str]) -> bool:
    """Return True for `height, weight`, and False for `v1, v2`, `a, b` or `first, second`."""
    are_numbered = len(set(names)) <= 1 or all(get_template(n) != n.casefold() for n in names)
    is_alphabet = are_lettered(names) and not are_coordinates(names)
    return not (are_numbered or is_alphabet or is_ordinal(names[0]))


def are_times(names: Sequence[str]) -> bool:
    """Return True for points on a time axis, such as `week1, week2`, `mon, tue` or years."""
    if len(names) < 2:
        return False
    ends = [names[0].casefold(), names[-1].casefold()]
    are_dated = all(re.search(r"(?<!\d)(1[6-9]|20)\d\d(?!\d)|\d[:/]\d", name) for name in ends)
    first, last = map(get_stem, ends)
    has_unit = first == last and re.fullmatch(rf"(.+[ _.])?({_TIMES})|[dhmwy]", first)
    return are_dated or bool(has_unit) or all(map(_CALENDAR_WORD.search, ends))


def are_steps(names: Sequence[str]) -> bool:
    """Return True if the names of a family denote a sequence: times, `step1` or `0,1,2`."""
    stems = ("item", "token", "step", "event", "state", "action")
    return bool(names) and (
        (names[0] in ("0", "1") and len(names) > 2)
        or get_stem(names[0]) in stems
        or are_times(names)
    )


@lru_cache(2**16)
def get_template(name: str) -> str:
    """Replace each number and month by `#`: `Item_12` gives `item#`, and `Jul.93` gives `##`."""
    template, count = _NUMERAL.subn("#", name.casefold())
    return _CALENDAR_WORD.sub("#", template) if count else template


def get_stem(name: str) -> str:
    """Return the part that the names of a family share, by which users select it."""
    return get_template(name).replace("#", "").strip("-_ ./:")


def find_families(names: Mapping[int, str]) -> list[list[int]]:
    """Return the indices of each numbered family in time order, largest family first."""
    members = defaultdict(list)
    for index, name in names.items():
        if not name.casefold().startswith("unnamed: "):  # pandas' name for an empty header cell
            members[get_template(name)].append(index)
    families = []
    for template, indices in members.items():
        first = names[indices[0]]
        # pandas renames repeats of `item` to `item.1`, `item.2` ...
        unnumbered = members.get(template[:-1], []) if first.endswith(".1") else []
        if template != first.casefold() and len(unnumbered + indices) > 1:
            order = _sort_family([names[index] for index in indices])
            families.append(unnumbered + [indices[position] for position in order])
    return sorted(families, key=len, reverse=True)


def parse_counter(names: Sequence[str]) -> list[int] | None:
    """Return the one count or year in which the names differ. `0793` and `2230` are neither."""
    parts = [re.findall(r"\d{1,18}", name) for name in names]
    if len(set(map(len, parts))) > 1 or re.search(r"\d\.\d", names[0]):
        return None
    varying = {digits for digits in zip(*parts, strict=True) if len(set(digits)) > 1}
    if len(varying) != 1 or _CALENDAR_WORD.search(names[0].casefold()):
        return None
    digits = varying.pop()
    numbers = list(map(int, digits))
    is_counter = min(map(len, digits)) < 3 or max(numbers) <= len(names)
    is_valid = is_counter or all(number in YEARS for number in numbers)
    return numbers if is_valid and len(set(numbers)) == len(names) else None


def _sort_family(names: list[str]) -> list[int]:
    """Return the numeric order, as of `item1,item10,item2`, unless the file's order is a cycle."""
    file_order = list(range(len(names)))
    if all(re.fullmatch(r"\d{4}-\d\d(-\d\d)?", name) for name in names):
        return sorted(file_order, key=names.__getitem__)
    parts = [re.fullmatch(r"([a-z]{3})[a-z]*\W?(\d{1,4})", name.casefold()) for name in names]
    months = [12 * int(p[2]) + MONTHS.index(p[1]) for p in parts if p and p[1] in MONTHS]
    if len(set(months)) == len(names) > max(months) - min(months):  # consecutive, as Jul.93 ...
        return sorted(file_order, key=months.__getitem__)
    if (numbers := parse_counter(names)) is None:
        return file_order
    descents = sum(after < before for before, after in pairwise(numbers))
    are_lags = descents == len(names) - 1 and re.search(r"-\d+$", names[0])  # t-2, t-1
    # y98, y99, y00 and h22, h23, h0 wrap around once. No cycle is shorter than a week.
    wraps = descents == 1 and numbers[-1] < numbers[0] and max(numbers) >= 7
    if are_lags or (wraps and not is_item(names[0])):
        return file_order
    return sorted(file_order, key=numbers.__getitem__)
