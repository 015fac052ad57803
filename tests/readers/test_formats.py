"""XES, FASTA, Stata, workbooks and Parquet, and unsupported formats."""

import gzip
import io
import re
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from reader_helpers import NAN, TOKEN_CSV, TOKENS, assert_rows_equal, get_notes

from seqcluster import read_events, read_sequences
from seqcluster.readers import DATA_SUFFIXES


def format_xes_event(name, day, stage):
    return (
        f'<event><string key="concept:name" value="{name}"><int key="nested" value="1"/></string>'
        f'<string key="lifecycle:transition" value="{stage}"/>'
        f'<date key="time:timestamp" value="2024-01-0{day}T10:00:00.000+01:00"/></event>\n'
    )


XES_LOG = f"""<?xml version="1.0" encoding="UTF-8"?>
<!-- made up -->
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="__INVALID__"/></global>
<trace><string key="concept:name" value="NA"/><int key="age" value="31"/>
{format_xes_event("pay", 3, "complete")}{format_xes_event("open", 1, "start")}\
{format_xes_event("open", 2, "COMPLETE")}</trace>
<trace>{format_xes_event("open", 1, "complete")}<string key="concept:name" value="B"/></trace>
</log>"""


@pytest.mark.parametrize("name", ["log.xes", "log.XES.gz", "log.xml"])
def test_xes_is_read_without_options(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(gzip.compress(XES_LOG.encode()) if name.endswith("gz") else XES_LOG.encode())
    for data in (read_sequences(path), read_events(path)):
        assert (data.ids, data.to_lists()) == (["NA", "B"], [["open", "pay"], ["open"]])
        assert data.attributes["case:age"].iloc[0] == 31
        assert "1 others left out" in get_notes(data)
    assert read_events(path, lifecycle="all")[0] == ["open", "open", "pay"]
    stages = read_events(path, event=["concept:name", "lifecycle:transition"], fold_case=True)
    assert stages[0] == ["open+start", "open+complete", "pay+complete"]


def test_xes_traces_with_equal_names_are_not_merged():
    data = read_sequences(io.StringIO(XES_LOG.replace('value="B"', 'value="NA"')))
    assert (data.ids, data.lengths.tolist()) == ([0, 1], [2, 1])


def format_xes_trace(name, *events):
    return f'<trace><string key="concept:name" value="{name}"/>{"".join(events)}</trace>'


def read_xes(*elements, **options):
    text = f'<?xml version="1.0"?>\n<log xes.version="1.0">{"".join(elements)}</log>'
    return read_sequences(io.StringIO(text), **options)


OPEN_EVENT, PAY_EVENT = (
    format_xes_event("open", 1, "complete"),
    format_xes_event("pay", 2, "complete"),
)


def test_xes_duration_runs_from_start_to_complete():
    start = format_xes_event("open", 1, "start").replace("T10", "T08")
    data = read_xes(format_xes_trace("A", start, OPEN_EVENT.replace("T10", "T18")))
    assert data.to_lists() == [["open"]]
    assert data.attributes["duration"].tolist() == [pd.Timedelta(hours=10)]


def test_xes_traces_without_complete_event_are_reported():
    data = read_xes(
        format_xes_trace("A", OPEN_EVENT, PAY_EVENT),
        format_xes_trace("B", format_xes_event("open", 1, "start")),
        format_xes_trace("C"),
        format_xes_trace("D", PAY_EVENT),
    )
    assert (data.ids, data.to_lists()) == (["A", "D"], [["open", "pay"], ["pay"]])
    assert "1 trace without events left out" in repr(data)
    assert re.search(r"1 (case|trace) .*(such|complete).* left out", repr(data))


@pytest.mark.parametrize("names", [["10", "250", "31"], ["1.5", "2.25", "1.50"], ["01", "1", "2"]])
def test_xes_numerals_in_string_elements_are_tokens(names):
    events = [format_xes_event(name, day, "complete") for day, name in enumerate(names, start=1)]
    data = read_xes(format_xes_trace("A", *events), format_xes_trace("B", *events[:2]))
    assert data.to_lists() == [names, names[:2]]


def test_xes_classifier_is_reported_and_selectable():
    classifier = '<classifier name="Activity" keys="concept:name lifecycle:transition"/>'
    trace = format_xes_trace("A", format_xes_event("pay", 1, "start"), PAY_EVENT)
    data = read_xes(classifier, trace)
    assert data.to_lists() == [["pay"]]
    keys = ["concept:name", "lifecycle:transition"]
    assert f"classifiers that the event option can select: {keys}" in get_notes(data)
    assert read_xes(classifier, trace, event=keys)[0] == ["pay+start", "pay+complete"]


def test_xes_global_absent_from_events_is_reported():
    declaration = '<global scope="event"><string key="org:resource" value="UNKNOWN"/></global>'
    data = read_xes(declaration, format_xes_trace("A", OPEN_EVENT, PAY_EVENT))
    assert data.to_lists() == [["open", "pay"]]
    assert 'the global "org:resource" is missing in 2 events' in get_notes(data)


def test_xes_event_without_lifecycle_transition_is_kept():
    bare_event = PAY_EVENT.replace('<string key="lifecycle:transition" value="complete"/>', "")
    assert read_xes(format_xes_trace("A", OPEN_EVENT, bare_event))[0] == ["open", "pay"]


def test_xes_event_outside_traces_is_reported():
    data = read_xes(format_xes_trace("A", OPEN_EVENT), PAY_EVENT)
    assert data.to_lists() == [["open"]]
    assert "1 event outside any trace left out" in get_notes(data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE log [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><log>&b;</log>', "entity"),
        ("<log><trace>" + '<list key="a">' * 10_000, "nest more than"),
        (XES_LOG[:-20], "not valid XML"),
        ("<log></log>", "no events"),
    ],
    ids=["entities", "nesting", "truncated", "empty"],
)
def test_invalid_xml_is_rejected(tmp_path, text, message):
    (path := tmp_path / "log.xes").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_sequences(path)


@pytest.mark.parametrize("name", ["reads.fasta", "reads.txt"])
def test_fasta_yields_ids_tokens_and_descriptions(tmp_path, name):
    (path := tmp_path / name).write_bytes(b">r1 from the pond\r\nACG\r\ntt\r\n\r\n>r2\r\nNA\r\n")
    data = read_sequences(path)
    assert (data.ids, data.to_lists()) == (["r1", "r2"], [list("ACGTT"), list("NA")])
    assert data.attributes["description"].iloc[0] == "from the pond"


@pytest.mark.parametrize(
    ("residues", "expected", "expected_note"),
    [
        ("AC--GT", "ACGT", "2 (gaps|missing values)"),
        ("AC..GT", "ACGT", "2 (gaps|missing values)"),
        ("MKVL*", "MKVL", "1 (stop|missing value)"),
        ("1 acgt\n5 ac 6", "ACGTAC", "skipped 3 digits"),
    ],
)
def test_fasta_non_residues_are_removed_and_reported(tmp_path, residues, expected, expected_note):
    (path := tmp_path / "a.fasta").write_text(f">r1\n{residues}\n>r2\nACG\n")
    data = read_sequences(path)
    assert data.to_lists() == [list(expected), list("ACG")]
    assert re.search(expected_note, get_notes(data))


def test_fasta_alignment_gaps_can_keep_their_positions(tmp_path):
    (path := tmp_path / "a.fasta").write_text(">r1\nA-.T\n>r2\nACGT\n")
    assert read_sequences(path, missing="keep")[0] == ["A", "(missing)", "(missing)", "T"]


def test_stata_labels_for_non_response_keep_variable_numeric(tmp_path):
    frame = pd.DataFrame(
        {"pid": [1, 1, 2], "begin": [1, 6, 1], "stop": [5, 12, 12], "state": ["a", "b", "a"]}
    )
    labels = {column: {-1: "no answer"} for column in ("begin", "stop")}
    frame.to_stata(path := tmp_path / "a.dta", write_index=False, value_labels=labels)
    data = read_events(path, case="pid", event="state", time="begin", end="stop")
    assert data.to_lists() == [["a"] * 5 + ["b"] * 7, ["a"] * 12]


def test_stata_non_response_code_among_amounts_is_missing(tmp_path):
    frame = pd.DataFrame({"y1": [1200, 950], "y2": [-1, 980], "y3": [1310, 1005]})
    labels = {column: {-1: "no answer"} for column in frame}
    frame.to_stata(path := tmp_path / "a.dta", write_index=False, value_labels=labels)
    data = read_sequences(path, kind="numbers")
    assert_rows_equal(data, [[1200, NAN, 1310], [950, 980, 1005]])
    assert 'in "y2", the labeled codes [-1] are missing values' in get_notes(data)


def test_stata_values_with_equal_labels_stay_distinct(tmp_path):
    frame = pd.DataFrame({"region": [1, 3, 1], "y1": list("aab"), "y2": list("abb")})
    labels = {"region": {1: "Other", 3: "Other"}}
    frame.to_stata(path := tmp_path / "a.dta", write_index=False, value_labels=labels)
    data = read_sequences(path, columns="y")
    assert data.to_lists() == [list("aa"), list("ab"), list("bb")]
    assert data.attributes["region"].tolist() == ["Other (1)", "Other (3)", "Other (1)"]


def test_stata_value_labels_become_ordered_states(tmp_path):
    labels = {1: "school", 2: "job", 3: "retired"}
    frame = pd.DataFrame({"id": [7, 8], "st1": [1, 2], "st2": [2, 3]})
    frame.to_stata(
        tmp_path / "a.dta", write_index=False, value_labels={"st1": labels, "st2": labels}
    )
    data = read_sequences(tmp_path / "a.dta")
    assert (data.ids, data[1], data.states) == ([7, 8], ["job", "retired"], list(labels.values()))


def write_workbook(path, rows, hidden_rows=(), merged_ranges=()):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for cell_range in merged_ranges:
        workbook.active.merge_cells(cell_range)
    hidden_sheet = workbook.create_sheet("lookup")
    hidden_sheet.sheet_state = "hidden"
    for row in hidden_rows:
        hidden_sheet.append(row)
    workbook.save(path)
    return path


def test_decimal_option_does_not_affect_numeric_workbook_cells(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["x", "y"], [1.234, "2,5"], [3, "1.000,5"]])
    assert read_sequences(path, decimal=",").to_lists() == [[1.234, 2.5], [3, 1000.5]]


def test_merged_workbook_cells_repeat_their_value(tmp_path):
    rows = [
        ["Career study"],
        ["id", "y1", "y2", "y3", "y4"],
        [1, "school", None, None, "work"],
        [2, "home", "work", None, None],
        [3, None, "home", "work", "school"],
    ]
    ranges = ["A1:E1", "B3:D3", "C4:E4", "B4:B5"]
    data = read_sequences(write_workbook(tmp_path / "a.xlsx", rows, merged_ranges=ranges))
    assert data.to_lists() == [
        ["school", "school", "school", "work"],
        ["home", "work", "work", "work"],
        ["home", "home", "work", "school"],
    ]


FORMULA_ROWS = [["t1", "t2", "t3"], [1.5, 2, "=A2+B2"], [2.5, 3, 4]]


def test_formula_without_stored_value_is_rejected_with_its_column(tmp_path):
    with pytest.raises(ValueError, match="line 2, column C: the formula has no stored value"):
        read_sequences(write_workbook(tmp_path / "a.xlsx", FORMULA_ROWS))


@pytest.mark.parametrize(
    ("cell_xml", "expected_first_row"),
    [
        ('<c r="C2"><f>A2+B2</f><v>3.5</v></c>', [1.5, 2, 3.5]),
        ('<c r="C2" t="str"><f>""</f><v></v></c>', [1.5, 2]),
        ('<c r="C2" s="0" t="str"><f>""</f><v/></c>', [1.5, 2]),
    ],
    ids=["number", "empty string", "self-closing empty string"],
)
def test_stored_formula_value_is_read(tmp_path, cell_xml, expected_first_row):
    template, path = write_workbook(tmp_path / "template.xlsx", FORMULA_ROWS), tmp_path / "a.xlsx"
    with zipfile.ZipFile(template) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(
                name, re.sub(rb'<c r="C2".*?</c>', cell_xml.encode(), source.read(name))
            )
    assert read_sequences(path).to_lists() == [expected_first_row, [2.5, 3, 4]]


def test_hidden_sheet_is_skipped(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [[1.5, 2]], hidden_rows=[[0.5, 1, 2]] * 5)
    assert read_sequences(path).to_lists() == [[1.5, 2]]
    assert len(read_sequences(path, sheet="lookup")) == 5


def test_trailing_workbook_error_cell_is_not_padding(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["t1", "t2", "t3"], [1.5, 2, "#DIV/0!"], [1, 2, 3]])
    with pytest.raises(ValueError, match='line 2, column "t3": "#DIV/0!" is not a number'):
        read_sequences(path)


def test_large_codes_beside_nulls_stay_distinct(tmp_path):
    table = pa.table({"item1": [2**60 + 1, 2**60 + 2], "item2": [2**60 + 2, None]})
    parquet.write_table(table, tmp_path / "a.parquet")
    for source in (table, tmp_path / "a.parquet"):
        data = read_sequences(source, kind="tokens")
        assert data.to_lists() == [[2**60 + 1, 2**60 + 2], [2**60 + 2]]


def test_arrow_column_of_float_lists_is_series():
    table = pa.table({"v": [[1.5, 2.0], [3.0, 4.0, 5.5]]})
    for source in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        data = read_sequences(source)
        assert (data.kind, list(data[1])) == ("series", [3, 4, 5.5])


@pytest.mark.parametrize(
    ("name", "content", "format_name"),
    [
        ("a.csv", b'[["a", "b"], ["b"]]', "JSON"),
        ("a.txt", b"@r1\nACGT\n+\nIIII\n", "FASTQ"),
        ("a.ts", b"# about\n@problemName Coffee\n", "sktime"),
        ("a.txt", b"% about\n@RELATION iris\n", "ARFF"),
        ("a.sav", b"$FL2\0", "SPSS"),
        ("a.rds", b"\x1f\x8b", "R data"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Excel 97"),
        ("a.xls", b"<html><table>", "HTML"),
        ("a.xml", b'<?xml version="1.0"?><WorkflowLog>', "MXML"),
    ],
)
def test_unsupported_format_error_names_the_format(tmp_path, name, content, format_name):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name} is in the {format_name}"):
        read_sequences(tmp_path / name)


def test_text_file_with_workbook_suffix_is_read(tmp_path):
    (path := tmp_path / "a.xls").write_text(TOKEN_CSV)
    assert read_sequences(path).to_lists() == TOKENS


def test_data_suffixes_include_supported_formats():
    assert {".csv", ".xes", ".fasta", ".dta", ".xlsx", ".parquet", ".gz"} <= set(DATA_SUFFIXES)
