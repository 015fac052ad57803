"""Renders a known data set as delimited text, in a seeded choice of layout and spelling."""

import csv
import io
import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from random import Random

LAYOUTS = {
    "states": ("wide", "headerless", "transposed", "long", "spells", "joined"),
    "codes": ("wide", "headerless", "long", "spells"),
    "clicks": ("wide", "headerless", "long", "joined"),
    "series": ("wide", "headerless", "transposed", "long", "periods"),
    "tracks": ("wide", "long"),
    "points": ("wide", "headerless"),
}
COMBINATIONS = [(data_set, layout) for data_set, layouts in LAYOUTS.items() for layout in layouts]

_TOKENS = {
    "states": ("school", "training", "employed", "jobless", "retired"),
    "codes": ("1", "2", "3", "4", "5"),
    "clicks": ("home", "search", "product", "cart", "checkout", "help", "account"),
}
_NAMES = {  # the English synonyms for each role, and then one name that the reader cannot know
    "id": ("id", "user_id", "subject", "person", "case", "kennung"),
    "step": ("time", "step", "wave", "t", "zeitpunkt"),
    "date": ("date", "timestamp", "time", "fecha"),
    "token": ("state", "status", "activity", "event", "zustand"),
    "number": ("value", "reading", "load", "messwert"),
    "begin": ("begin", "start", "from", "inicio"),
    "end": ("end", "stop", "to", "hasta"),
    "joined": ("sequence", "path", "trajectory", "verlauf"),
    "family": ("t", "step", "month_", "week.", "V", "welle"),
    "class": ("class", "group", "sex", "region", "gruppe"),
    "class_code": ("label", "cohort", "treatment", "stufe"),
    "enrolled": ("enrolled", "signup_date", "birth_date", "eintritt"),
    "age": ("age", "alter"),
    "income": ("income", "salary", "einkommen"),
    "row_number": ("row", "record_id", "event_id", "laufnummer"),
}
_VARIABLES = (("length", "width", "height", "mass"), ("longueur", "largeur", "hauteur", "masse"))
_DATE_FORMATS = ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y", "%Y/%m/%d")
_FIRST_DATE = datetime(2021, 3, 8)  # eight steps reach the 13th, which settles the date format
_PERIOD_CASE_COUNT = 3


@dataclass(frozen=True)
class TableSpec:
    """All the choices for one table. `copy.replace` changes one and leaves the others."""

    seed: int
    data_set: str
    layout: str
    sequence_count: int
    step_count: int
    axis: str  # "steps", "years" or "dates"
    id_style: str | None  # a format for the number of the sequence
    distractors: tuple[str, ...]
    has_foreign_names: bool
    has_shuffled_columns: bool
    has_title: bool
    separator: str
    decimal: str
    quoting: int
    date_format: str
    name_case: str  # a method of `str`
    row_order: str = "by case"  # or "by time" or "shuffled"

    @property
    def has_tokens(self):
        return self.data_set in _TOKENS

    def get_name(self, role):
        *english, foreign = _NAMES[role]
        return foreign if self.has_foreign_names else Random(f"{self.seed}{role}").choice(english)


@dataclass(frozen=True)
class GeneratedTable:
    text: str
    expected_rows: list
    """The sequences in order of first appearance."""
    item_names: list[str]
    other_names: list[str]
    """The columns that hold no items. Both lists are empty if there is no header."""
    case_name: str


def make_spec(seed):
    """Consecutive seeds cycle through `COMBINATIONS`."""
    rng = Random(seed)
    data_set, layout = COMBINATIONS[seed % len(COMBINATIONS)]
    is_long = layout in ("long", "spells", "periods")
    distractors = ["class", "class_code", "enrolled", "age", "income", *["row_number"] * is_long]
    id_styles = ["{}", "10{:03}", "P{:03}", *[None] * (not is_long)]
    if layout == "transposed":
        distractors, id_styles = [], ["P{:03}"]
    elif layout == "headerless" or data_set == "points":  # an added number would be an item
        distractors, id_styles = ["class", "enrolled"], ["P{:03}", None]
    separator = rng.choice(",,,;;\t|")
    return TableSpec(
        seed=seed,
        data_set=data_set,
        layout=layout,
        sequence_count=rng.choice([15, 30, 60]) * (3 if layout == "periods" else 1),
        step_count=24 if layout == "periods" else rng.choice([10, 16, 30]),
        axis="dates" if layout == "periods" else rng.choice(["steps", "years", "dates"]),
        id_style=rng.choice(id_styles),
        distractors=tuple(name for name in distractors if rng.random() < 0.3),
        has_foreign_names=rng.random() < 0.25,
        has_shuffled_columns=rng.random() < 0.4 and layout not in ("headerless", "transposed"),
        has_title=rng.random() < 0.15 and layout != "headerless",
        separator=separator,
        decimal=rng.choice(".,") if separator == ";" else ".",
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        date_format=rng.choice(_DATE_FORMATS),
        name_case=rng.choice(["lower", "lower", "upper", "title"]),
    )


def make_sequence(spec, index):
    """Return one sequence, which does not depend on `spec.sequence_count`."""
    rng, steps = Random(f"{spec.seed} {index}"), range(spec.step_count)
    if spec.data_set == "clicks":
        return rng.choices(_TOKENS["clicks"], k=rng.randint(2, spec.step_count))
    if spec.has_tokens:
        ends = sorted(rng.sample(steps[1:], 2))
        states = rng.sample(_TOKENS[spec.data_set], 3)
        return [states[sum(step >= end for end in ends)] for step in steps]
    if spec.data_set == "points":
        return [round(rng.gauss(mean + 3 * (index % 3), 1), 2) for mean in (20, 8, 12, 30)]

    def make_wave(level):
        angles = (index % 3 * 2 + 2 * math.pi * step / spec.step_count for step in steps)
        return [round(level + 5 * math.sin(angle) + rng.gauss(0, 0.4), 2) for angle in angles]

    if spec.data_set == "series":
        return make_wave(rng.uniform(18, 22))
    return list(map(list, zip(make_wave(10), make_wave(rng.uniform(12, 16))[::-1], strict=True)))


def render_table(spec):
    sequences = [make_sequence(spec, index) for index in range(spec.sequence_count)]
    # A record is (sequence index, step, {name: cell}, {name: item}).
    if spec.layout == "transposed":
        records = _make_transposed_records(spec, sequences)
    elif spec.layout in ("long", "spells", "periods"):
        records = _make_long_records(spec, sequences)
    else:
        records = _make_wide_records(spec, sequences)
    other_names = list(records[0][2])
    item_names = list(max((record[3] for record in records), key=len))
    blocks = [*([name] for name in other_names), item_names]
    if spec.has_shuffled_columns:
        Random(spec.seed).shuffle(blocks)
    names = [name for block in blocks for name in block]

    if spec.row_order == "by time":
        records.sort(key=lambda record: record[1])
    elif spec.row_order == "shuffled":
        Random(spec.seed).shuffle(records)
    if spec.layout != "transposed":
        sequences = [sequences[index] for index in dict.fromkeys(r[0] for r in records)]

    change_case = getattr(str, spec.name_case)
    output = io.StringIO()
    writer = csv.writer(output, delimiter=spec.separator, quoting=spec.quoting, lineterminator="\n")
    if spec.has_title:
        output.write("Export of the study database\n\n")
    if spec.layout != "headerless":
        writer.writerow(map(change_case, names))
    for _, _, fields, items in records:
        cells = [(fields | items).get(name, "") for name in names]
        if spec.layout == "headerless":
            cells = [cell for cell in cells if cell != ""]
        writer.writerow(str(c).replace(".", spec.decimal) if type(c) is float else c for c in cells)
    if spec.layout == "headerless":
        item_names, other_names = [], []
    return GeneratedTable(
        output.getvalue(),
        sequences,
        list(map(change_case, item_names)),
        list(map(change_case, other_names)),
        change_case(spec.get_name("id")),
    )


def _make_case_fields(spec, index):
    rng = Random(f"{spec.seed} fields {index}")
    values = {
        "class": rng.choice(["north", "south"]),
        "class_code": rng.randint(0, 2) * 10,
        "enrolled": (datetime(2019, 1, 13) + timedelta(rng.randint(0, 600))).strftime(
            spec.date_format
        ),
        "age": rng.randint(18, 80),
        "income": round(rng.uniform(15_000, 90_000), 2),
    }
    fields = {spec.get_name("id"): spec.id_style.format(index + 1)} if spec.id_style else {}
    return fields | {spec.get_name(r): values[r] for r in spec.distractors if r in values}


def _format_time(spec, step):
    if spec.axis == "dates":
        return (_FIRST_DATE + timedelta(step)).strftime(spec.date_format)
    return str(step + (1990 if spec.axis == "years" else 1))


def _get_time_name(spec):
    if spec.axis == "years":
        return "jahrgang" if spec.has_foreign_names else "year"
    return spec.get_name("date" if spec.axis == "dates" else "step")


def _make_wide_records(spec, sequences):
    steps = range(spec.step_count)
    if spec.data_set == "points":
        names = _VARIABLES[spec.has_foreign_names]
    elif spec.data_set == "tracks":
        names = [f"{channel}{step + 1}" for step in steps for channel in "xy"]
        sequences = [[value for point in sequence for value in point] for sequence in sequences]
    elif spec.layout == "joined":
        joiner = Random(spec.seed).choice(["-", ">", " > ", " "])
        names, sequences = [spec.get_name("joined")], [[joiner.join(s)] for s in sequences]
    elif spec.axis == "steps" or spec.data_set == "clicks":
        names = [f"{spec.get_name('family')}{step + 1}" for step in steps]
    else:
        names = [_format_time(spec, step) for step in steps]
    return [
        (index, 0, _make_case_fields(spec, index), dict(zip(names, sequence, strict=False)))
        for index, sequence in enumerate(sequences)
    ]


def _make_transposed_records(spec, sequences):
    names = [spec.id_style.format(index + 1) for index in range(len(sequences))]
    return [
        (0, i, {_get_time_name(spec): _format_time(spec, i)}, dict(zip(names, items, strict=True)))
        for i, items in enumerate(zip(*sequences, strict=True))
    ]


def _make_long_records(spec, sequences):
    records, item_name = [], spec.get_name("token" if spec.has_tokens else "number")
    for index, sequence in enumerate(sequences):
        case, day = index, 0
        if spec.layout == "periods":
            case, day = divmod(index, len(sequences) // _PERIOD_CASE_COUNT)
        case_fields = _make_case_fields(spec, case)
        # Each step is its own group, unless equal states are merged into spells.
        key_index = 1 if spec.layout == "spells" else 0
        for _, group in groupby(enumerate(sequence), key=lambda pair: pair[key_index]):
            steps, (item, *_) = zip(*group, strict=True)
            step = steps[0]
            if spec.layout == "spells":
                origin = 1990 if spec.axis == "years" else 1
                times = {"begin": origin + step, "end": origin + steps[-1]}
            elif spec.layout == "periods":
                time = _FIRST_DATE + timedelta(day, hours=step)
                times = {"date": time.strftime(f"{spec.date_format} %H:%M")}
            elif spec.data_set == "clicks" and spec.axis != "steps":
                time = _FIRST_DATE + timedelta(5, 9_000 * index + 47 * step + step**2)
                times = {"date": time.strftime(f"{spec.date_format} %H:%M:%S")}
            else:
                times = {}
            fields = {spec.get_name(role): time for role, time in times.items()}
            fields = case_fields | (fields or {_get_time_name(spec): _format_time(spec, step)})
            if "row_number" in spec.distractors:
                fields = {spec.get_name("row_number"): len(records) + 1} | fields
            items = dict(zip("xy", item, strict=True)) if type(item) is list else {item_name: item}
            records.append((index, 24 * day + step, fields, items))
    return records
