"""Event logs, which have one row for each event."""

import io

import pandas as pd
import pytest
from reader_helpers import NAN, apply_suggestions, assert_rows_equal, read_text, to_lines

from seqcluster import read_events


def read_log(text, **options):
    columns = {"case": "case", "event": "what", "time": "time"}
    return read_events(io.StringIO(text), **{**columns, **options})


def sort_events(times, **options):
    """Read one case whose events a, b, c, ... occur at `times`, and return their order."""
    body = [f'1,{event},"{time}"' for event, time in zip("abcd", times, strict=False)]
    return "".join(read_log("\n".join(["case,what,time", *body]), **options)[0])


def test_cases_and_tied_events_keep_file_order():
    data = read_log("case,what,time\nNA,c,2\n07,x,1\nNA,b,2\nNA,a,1\n 07,y,0\n")
    assert (data.ids, data.to_lists()) == (["NA", "07"], [["a", "c", "b"], ["y", "x"]])
    assert (data.tokens, data.source.id_column) == (("a", "c", "b", "y", "x"), "case")


def test_events_keep_file_order_without_time_column():
    assert read_log("case,what\n1,b\n2,c\n1,a\n", time=None).to_lists() == [["b", "a"], ["c"]]


@pytest.mark.parametrize(
    "times",
    [
        ["10", "9"],
        ["1.5", "-2"],
        ["1700000000000000001", "1700000000000000000"],
        ["week 10", "week 9"],
        ["1999 Q1", "1998 Q4"],
        ["2011 Feb", "2011 Jan"],
        ["Feb", "Jan"],
        ["01.2021", "12.2020"],
        ["2021-W01", "2020-W53"],
        ["2020m10", "2020m9"],
        ["2013/14", "2012/13"],
        ["2024-01-01 11:00 GMT-5", "2024-01-01 12:00 GMT+2"],
        ["11:00 GMT-5", "12:00 GMT+2"],
        ["01.02.2024", "02.01.2024"],
        ["10:05", "9:30"],
        ["2024-01-02", "2024-01-01 23:59:59.5"],
        ["2024-01-01T10:00:00Z", "2024-01-01T11:00:00+02:00"],
        ["01/02/2024", "31/01/2024"],
        ["2/1/2024 1:00 PM", "1/31/2024 2:00 AM"],
        ["01.02.24 08:00", "13.01.24 09:00"],
        ["1 Feb 2024", "31 Jan 2024"],
        ["2024/10/01", "2024/9/30"],
    ],
)
def test_common_time_formats_are_sorted(times):
    assert sort_events(times) == "ba"


def test_ambiguous_day_month_order_requires_option():
    times = ["01/02/2024", "02/01/2024"]
    with pytest.raises(ValueError, match=r'line 2, column "time": "01/02/2024".*day_first=True'):
        sort_events(times)
    assert sort_events(times, day_first=True) == sort_events(times, time_format="%d/%m/%Y") == "ba"
    assert sort_events(times, day_first=False) == "ab"


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["2024-01-01", ""], "the time is missing"),
        (["2024-01-01", "soon"], '"soon" is not a time'),
        (["2024-01-01", "now"], '"now" is not a time'),
        (["1", "2x", "3"], '"2x" is not a number'),
        (["31/01/2024", "01/31/2024"], "not a date with the day first"),
        (["2024-01-01T10:00Z", "2024-01-01T11:00"], "only some times have a time zone"),
    ],
)
def test_invalid_time_error_reports_line(times, message):
    with pytest.raises(ValueError, match=f"line 3, .*{message}"):
        sort_events(times)


def test_missing_case_or_unknown_column_is_rejected():
    with pytest.raises(ValueError, match='line 3, column "case": the case is missing'):
        read_log("case,what,time\n1,a,1\n,b,2\n")
    with pytest.raises(ValueError, match=r'no column "when"\. Choose from "case"'):
        read_log("case,what,time\n1,a,1\n", time="when")


def test_numeric_event_columns_become_series_or_channels():
    text = "case,x,y,time\na,1.5,2,2\nb,3,4,1\na,5,6,1\n"
    assert read_log(text, event="x").to_lists() == [[5, 1.5], [3]]
    data = read_log(text, event=["x", "y"])
    assert (data.values.shape, data[0]) == ((3, 2), [[5, 6], [1.5, 2]])


def test_multiple_token_columns_are_combined():
    text = "case,home,job,time\na,single,none,1\na,wed,paid,2\n"
    assert read_log(text, event=["home", "job"])[0] == ["single+none", "wed+paid"]


def test_integer_events_are_tokens_if_column_name_implies_codes():
    body = "1,1,1\n1,2,2\n2,1,1\n2,2,2\n2,2,3\n"
    assert read_log("case,ActivityID,time\n" + body, event="ActivityID").tokens == ("1", "2")
    with pytest.raises(ValueError, match="may be codes"):
        read_log("case,what,time\n" + body)
    assert read_log("case,what,time\n" + body, kind="numbers")[0] == [1, 2]


def test_missing_event_policies():
    text = "case,what,time\na,3.5,3\na,,2\na,1.5,1\n"
    with pytest.raises(ValueError, match='line 3, column "what": a number is missing'):
        read_log(text, missing="error")
    assert_rows_equal(read_log(text), [[1.5, NAN, 3.5]])
    assert read_log(text, missing="interpolate")[0] == [1.5, 2.5, 3.5]
    assert read_log(text, kind="tokens")[0] == ["1.5", "3.5"]


def test_frame_with_datetime_column_is_sorted():
    times = pd.to_datetime(["2024-03-02", "2024-03-01", "2024-01-01"], utc=True)
    frame = pd.DataFrame({"user": [5, 5, 6], "page": ["cart", "home", "home"], "at": times})
    data = read_events(frame, case="user", event="page", time="at")
    assert (data.ids, data.to_lists()) == ([5, 6], [["home", "cart"], ["home"]])


def test_log_without_header_accepts_column_indices():
    text = "1,b,2024-01-02\n1,a,2024-01-01\n2,a,2024-01-01\n"
    assert read_log(text, case=0, event=1, time=2).to_lists() == [["a", "b"], ["a"]]


@pytest.mark.parametrize(
    ("header", "row_template"),
    [
        ("CaseID,Activity,Timestamp\n", "{case},{page},2024-01-0{step} 10:00"),
        ("user,page\n", "u{case},{page}"),
        ("country,year,gdp\n", "c{case},200{step},1.{step}"),
        ("", "{case},{page},2024-01-0{step}"),
    ],
)
def test_read_sequences_detects_unambiguous_log(header, row_template):
    pages = dict(enumerate(["home", "cart", "end"], start=1))
    body = [row_template.format(case=c, step=s, page=pages[s]) for c in range(4) for s in pages]
    assert read_text(header + "\n".join(body)).lengths.tolist() == [3] * 4


@pytest.mark.parametrize(
    ("text", "expected_first_row"),
    [
        ("when,what,who 9:00,on,ann 9:05,on,bo 9:10,off,ann", ["on", "off"]),
        ("land,jahr,wert a,2002,2.5 a,2001,1.5 b,2001,3 b,2002,4", [1.5, 2.5]),
        ("species,year,mass a,2002,2.5 a,2001,1.5 b,2001,3 b,2002,4", [1.5, 2.5]),
        ("id,wave,state 1,pre,1 1,post,2 2,pre,1 2,post,1", ["1", "2"]),
        ("run,move,secs r1,up,2.5 r1,down,0.5 r2,up,1.5", ["down", "up"]),
        ("7,1,on 8,1,on 7,2,off 8,2,off", ["on", "off"]),
        ("action,agent,ticket,step on,ann,7,1 off,bo,7,2 on,bo,8,1", ["on", "off"]),
        ("id,t,x1,x2 a,1,1.5,2 a,2,2,3 b,1,3,3", [[1.5, 2], [2, 3]]),
    ],
)
def test_columns_of_unambiguous_log_are_inferred(text, expected_first_row):
    assert read_text(to_lines(text))[0] == expected_first_row


@pytest.mark.parametrize(
    ("text", "expected_first_row"),
    [
        ("order,product 1,milk 1,tea 2,milk", ["milk", "tea"]),
        ("bug,old,new,on B1,a,b,2024-01-01 B1,b,c,2024-01-02 B2,a,c,2024-01-03", ["a", "b"]),
    ],
)
def test_first_suggestion_reads_ambiguous_log(text, expected_first_row):
    assert apply_suggestions(to_lines(text))[0][0] == expected_first_row


@pytest.mark.parametrize(
    "text",
    [
        "id,date,am,noon,pm p1,2024-01-01,a,b,a p1,2024-01-02,b,a,a p2,2024-01-01,a,a,b",
        "x,y,tag 0,0,a 0,1,a 1,0,b",
        "mpg,hp,year,name 1.5,90,70,vw 2.5,75,71,vw 3.5,60,70,fiat",
        "first,second,third C4,E4,G4 C4,C5,E4 G4,E4,C4",
    ],
)
def test_repeated_column_values_do_not_imply_a_log(text):
    assert len(read_text(text.replace(" ", "\n"))) == 3
