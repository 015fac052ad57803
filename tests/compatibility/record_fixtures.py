"""Record the cases that have no expected values yet, with the `seqcluster` on the import path.

Run it with a released version: `python tests/compatibility/record_fixtures.py`. Existing entries
are never overwritten, because they are the record of what an earlier release did.
"""

import json

import seeded_cases
import stored_cases

import seqcluster as sc


def record_stored_case(name, case):
    path = stored_cases.FIXTURE_DIRECTORY / f"{name}.json"
    original = case.create_result()
    original.save(path)
    loaded = sc.load(path, case.dist_fun)
    assert stored_cases.describe_result(loaded) == stored_cases.describe_result(original), name
    entry = {
        "result": stored_cases.describe_result(loaded),
        "attributes": stored_cases.describe_attributes(loaded),
    }
    if case.new_rows is not None:
        labels, distances = loaded.assign(case.new_rows)
        entry["assign"] = {"labels": labels.tolist(), "distances": distances.tolist()}
    return entry


def record_missing_entries(path, cases, record_case):
    entries = json.loads(path.read_bytes()) if path.exists() else {}
    entries |= {name: record_case(name, cases[name]) for name in cases if name not in entries}
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record_missing_entries(stored_cases.EXPECTED_PATH, stored_cases.CASES, record_stored_case)
    record_missing_entries(seeded_cases.EXPECTED_PATH, seeded_cases.CASES, lambda _, run: run())
