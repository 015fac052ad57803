"""Inference of long or wide format on generated tables, including ambiguous ones."""

import io

import numpy as np
import pandas as pd
import pytest
from reader_helpers import apply_suggestions, get_shape, read_candidates, read_text

from seqcluster import read_events, read_sequences

RNG = np.random.default_rng(0)
CASE_COUNT, STEP_COUNT = 12, 8
ROW_COUNT = CASE_COUNT * STEP_COUNT
CASE = np.repeat(np.arange(1, CASE_COUNT + 1), STEP_COUNT)
STEP = np.tile(np.arange(1, STEP_COUNT + 1), CASE_COUNT)
AMOUNT, SECOND_AMOUNT = RNG.normal(50, 9, (2, ROW_COUNT)).round(2)
DAYS = RNG.permutation(900)[:ROW_COUNT]
FLAG = RNG.integers(0, 2, ROW_COUNT)
ACTION = RNG.choice(["open", "check", "pay"], ROW_COUNT)
SECONDS = 1_700_000_000 + RNG.permutation(10**6)[:ROW_COUNT]
DATES = SECONDS.astype("datetime64[s]")


def make_csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def make_numbered_columns(prefix, count, rows=ROW_COUNT):
    return {f"{prefix}{n}": RNG.normal(size=rows).round(2) for n in range(1, count + 1)}


def add_prefix(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


def get_header(text):
    return text.split("\n")[0][:40] if isinstance(text, str) else ""


@pytest.mark.parametrize(
    ("text", "width"),
    [
        (make_csv(id=CASE, time=DAYS, status=FLAG, age=CASE * 7 % 50), 3),
        (make_csv(patient=CASE, time=AMOUNT, event=FLAG), 2),
        (make_csv(id=CASE, start=30 * STEP + CASE, stop=30 * STEP + CASE + 29, event=FLAG), 3),
        (make_csv(subject=CASE, time=DAYS, weight=AMOUNT, height=SECOND_AMOUNT), 3),
        (make_csv(subject=CASE, age=DAYS % 60, weight=AMOUNT, height=SECOND_AMOUNT), 3),
        (make_csv(customer=CASE, order_date=DATES, amount=AMOUNT, tax=SECOND_AMOUNT), 2),
    ],
    ids=get_header,
)
def test_repeated_measurements_suggest_long_and_wide_layouts(text, width):
    results = apply_suggestions(text)
    assert len(results[0]) == CASE_COUNT
    assert (ROW_COUNT, width) in map(get_shape, read_candidates(text))


def sort_actions(cases, times):
    """Return `ACTION` by case in order of first appearance, and by time within each case."""
    frame = pd.DataFrame({"case": cases, "time": times, "action": ACTION})
    groups = frame.groupby("case", sort=False)
    return [group.sort_values("time")["action"].tolist() for _, group in groups]


def test_repeated_ids_with_times_and_tokens_are_a_log():
    text = make_csv(id=CASE, time=DAYS, outcome=ACTION)
    assert read_text(text).to_lists() == sort_actions(CASE, DAYS)
    assert (ROW_COUNT, 1) in map(get_shape, read_candidates(text))


def test_few_sorted_groups_are_ambiguous():
    text = make_csv(
        time=np.sort(DAYS.reshape(2, -1)).ravel(), size=AMOUNT, arm=CASE > CASE_COUNT / 2
    )
    assert [len(data) for data in apply_suggestions(text)[:2]] == [2, ROW_COUNT]


@pytest.mark.parametrize(
    ("text", "width"),
    [
        (make_csv(school_id=CASE, pupil_id=np.arange(ROW_COUNT), age=DAYS % 9, math=AMOUNT), 2),
        (make_csv(subject=CASE, trial=STEP, **make_numbered_columns("V", 30)), 30),
        (make_csv(subject=CASE, activity=ACTION, **make_numbered_columns("t", 30)), 30),
        (make_csv(subject=add_prefix("S", CASE), **make_numbered_columns("V", 5)), 5),
        (make_csv(cost=AMOUNT, size=SECOND_AMOUNT, days=DAYS, **make_numbered_columns("t", 2)), 5),
        (make_csv(group=add_prefix("g", FLAG), V1=ACTION, V2=ACTION[::-1]), 2),
    ],
    ids=get_header,
)
def test_wide_table_is_detected_despite_repeated_column_values(text, width):
    assert get_shape(read_text(text)) == (ROW_COUNT, width)


def test_sequence_column_is_preferred_to_task_column():
    paths = ["-".join(RNG.permutation(list("abc"))) for _ in range(ROW_COUNT)]
    text = make_csv(participant=CASE, task=ACTION, sequence=paths)
    assert read_text(text).to_lists() == [path.split("-") for path in paths]


@pytest.mark.parametrize(
    "text",
    [
        make_csv(Nr=CASE, Alter=STEP + 15, Zustand=ACTION),
        make_csv(Probe=add_prefix("P", CASE), Zeit=STEP / 4, Wert=AMOUNT),
        make_csv(animal=add_prefix("b", CASE), onset=STEP + AMOUNT / 100, behaviour=ACTION),
        make_csv(gene=add_prefix("G", CASE), variable=add_prefix("m", STEP), value=ACTION),
        make_csv(device_id=CASE, timestamp=DATES, lat=AMOUNT, lon=SECOND_AMOUNT),
        make_csv(id=CASE, wave=STEP, status=FLAG),
    ],
    ids=get_header,
)
def test_long_table_is_detected_with_nonstandard_column_names(text):
    assert get_shape(read_text(text)) == (CASE_COUNT, STEP_COUNT)


@pytest.mark.parametrize(
    "text",
    [
        make_csv(sujeto=CASE, minutos=15 * STEP, glucosa=AMOUNT),
        make_csv(Kunde=CASE, Produkt=ACTION, Preis=AMOUNT),
    ],
    ids=get_header,
)
def test_first_suggestion_for_ambiguous_table_identifies_cases(text):
    assert get_shape(apply_suggestions(text)[0]) == (CASE_COUNT, STEP_COUNT)


def test_melted_table_is_read_by_case():
    text = make_csv(gene=add_prefix("G", CASE), variable=add_prefix("T", STEP), value=AMOUNT)
    assert read_text(text).to_lists() == AMOUNT.reshape(CASE_COUNT, STEP_COUNT).tolist()


def test_interleaved_log_is_detected_without_known_column_names():
    cases = np.random.default_rng(1).permutation(CASE)
    for text in (
        make_csv(Vorgang=cases, Aktion=ACTION, Stempel=SECONDS),
        make_csv(Stempel=DATES, Aktion=ACTION, Vorgang=cases),
    ):
        assert read_text(text).to_lists() == sort_actions(cases, SECONDS)


def test_many_blocks_of_rows_without_time_are_cases():
    text = make_csv(Kind=[f"{chr(96 + n)}o" for n in CASE], Aktion=ACTION)
    assert read_text(text).to_lists() == ACTION.reshape(CASE_COUNT, STEP_COUNT).tolist()


def test_spells_are_detected_with_nonstandard_column_names():
    ends, states = np.tile([1994, 1998, 2009], 4), ACTION[:12]
    starts, person = np.tile([1990, 1995, 1999], 4), np.repeat(np.arange(4), 3)
    expected = np.repeat(states[:3], [5, 4, 11]).tolist()
    assert read_text(make_csv(ident=person, debut=starts, fin=ends, etat=states))[0] == expected
    text = make_csv(id=person, spell=[1, 2, 3] * 4, state=states, duration=ends - starts + 1)
    assert apply_suggestions(text)[1][0] == expected


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("start", ["04:00", "08:00", "22:00", "01:00"]),
        ("month", [10, 11, 12, 1]),
        ("month", ["Nov", "Dec", "Jan", "Feb"]),
        ("day", ["Sun", "Mon", "Tue", "Wed"]),
    ],
)
def test_cyclic_time_keeps_row_order(name, times):
    text = make_csv(id=np.repeat([1, 2, 3], 4), state=list("abcd") * 3, **{name: times * 3})
    assert read_text(text).to_lists() == [list("abcd")] * 3


@pytest.mark.parametrize(
    "parts",
    [
        {"Uhr": ["10:00", "10:00", "09:00", "09:00"], "Tag": ["14.01.2020", "13.01.2020"] * 2},
        {"Monat": [2, 2, 1, 1], "Jahr": [2021, 2020] * 2},
        {"qtr": [2, 2, 1, 1], "fyear": [2021, 2020] * 2},
    ],
)
def test_time_components_are_detected_with_nonstandard_names(parts):
    parts = {name: cells * 2 for name, cells in parts.items()}
    assert read_text(make_csv(id=np.repeat([1, 2], 4), state=list("dbca") * 2, **parts))[0] == list(
        "abcd"
    )


def test_lexicographically_sorted_months_are_reordered():
    months = sorted(range(1, 13), key=str) * 3
    text = make_csv(id=np.repeat([1, 2, 3], 12), month=months, pay=np.add(months, 0.5))
    assert read_text(text)[0] == (np.arange(1, 13) + 0.5).tolist()


def test_duration_is_not_added_to_timestamp():
    timestamps = ["2024-01-01 09:00", "2024-01-01 10:00"] * 2
    text = make_csv(
        id=[1, 1, 2, 2], page=list("abab"), timestamp=timestamps, stay=["5:00", "0:10"] * 2
    )
    assert read_text(text)[0] == ["a", "b"]


def test_diary_times_may_exceed_24_hours():
    text = "id,state,a,b\n1,up,22:00,22:59\n1,bed,23:00,{}:59\n"
    options = {"case": "id", "event": "state", "time": "a", "end": "b", "step": "hour"}
    with pytest.raises(ValueError, match="after midnight as 25:00"):
        read_events(io.StringIO(text.format("00")), **options)
    assert read_events(io.StringIO(text.format(24)), **options)[0] == ["up", "bed", "bed"]


def test_subject_and_condition_are_inferred_as_case_key():
    text = make_csv(
        subject=(CASE + 1) // 2, condition=add_prefix("c", CASE % 2), time=STEP, x=AMOUNT
    )
    assert read_text(text).to_lists() == AMOUNT.reshape(CASE_COUNT, STEP_COUNT).tolist()


def test_case_id_only_in_first_row_is_rejected():
    text = make_csv(id=np.where(STEP == 1, add_prefix("P", CASE), ""), year=STEP + 2000, pay=AMOUNT)
    with pytest.raises(ValueError, match='line 3, column "id": the case is missing'):
        read_text(text)
    with pytest.raises(ValueError, match='line 3, column "id": the case is missing'):
        read_events(io.StringIO(text), case="id", event="pay", time="year")


def test_traminer_void_symbol_is_padding():
    assert read_text("s1,s2,s3\nA,%,%\nA,B,%\nB,B,A\n").lengths.tolist() == [1, 2, 3]


def test_weekday_names_are_times():
    text = make_csv(user=[1, 1, 1, 2, 2, 2], day=["Fri", "Mon", "Sun"] * 2, km=AMOUNT[:6])
    assert read_text(text)[0] == AMOUNT[[1, 0, 2]].tolist()


@pytest.mark.parametrize("axis", [np.arange(ROW_COUNT) / 2, np.arange(1920, 1920 + ROW_COUNT)])
def test_axis_column_with_any_name_suggests_transpose(axis):
    by_column, by_row, _ = apply_suggestions(
        make_csv(Achse=axis, **make_numbered_columns("Zelle", 5))
    )
    assert (get_shape(by_column), len(by_row)) == ((5, ROW_COUNT), ROW_COUNT)


def test_year_by_month_table_is_read_by_row():
    months = dict.fromkeys(["Jan", "Feb", "Mar", "Apr", "May", "Jun"], AMOUNT)
    assert get_shape(read_text(make_csv(Year=np.arange(1920, 1920 + ROW_COUNT), **months))) == (
        ROW_COUNT,
        6,
    )


def make_indexed_frame(names, columns, inner_level=STEP):
    return pd.DataFrame(columns, pd.MultiIndex.from_arrays([CASE, inner_level], names=names))


@pytest.mark.parametrize(
    ("frame", "width"),
    [
        (make_indexed_frame(["school", "pupil"], {"math": AMOUNT, "art": SECOND_AMOUNT}), 2),
        (
            make_indexed_frame(
                ["id", "name"], {"age": DAYS, "art": SECOND_AMOUNT}, add_prefix("p", STEP)
            ),
            2,
        ),
        (make_indexed_frame(["id", "wave"], make_numbered_columns("item", 9)), 9),
        (make_indexed_frame(["subject", "trial"], RNG.normal(size=(ROW_COUNT, 30))), 30),
    ],
)
def test_multiindex_without_time_level_provides_ids(frame, width):
    data = read_sequences(frame)
    assert (get_shape(data), data.ids) == ((ROW_COUNT, width), frame.index.tolist())


def test_unnamed_multiindex_is_ambiguous():
    series, *others = apply_suggestions(
        make_indexed_frame([None, None], {"h": AMOUNT, "w": SECOND_AMOUNT})
    )
    assert (get_shape(series), series.channel_count) == ((CASE_COUNT, STEP_COUNT), 2)
    assert (ROW_COUNT, 2) in map(get_shape, others)


def test_stacked_frame_round_trips():
    frame = pd.DataFrame(ACTION.reshape(CASE_COUNT, STEP_COUNT)).add_prefix("y")
    assert read_sequences(frame.stack()).to_lists() == frame.to_numpy().tolist()


@pytest.mark.parametrize(("first_token", "second_token"), [("ab", "007"), ("TRUE", "false")])
def test_large_log_preserves_token_text(first_token, second_token):
    rows = [f"{n // 5},{first_token if n < 1500 else second_token},{n}" for n in range(300_000)]
    data = read_sequences(io.StringIO("\n".join(["case,activity,time", *rows])))
    assert data.tokens == (first_token, second_token)
