"""Write the example files in this directory. All are synthetic; none describes real people.

Run `python data/generate.py [OUTPUT_DIRECTORY]`. The seed is fixed, so the output is reproducible.
"""

import csv
import random
import sys
from datetime import datetime, timedelta
from math import exp
from pathlib import Path

BREAKFAST_TEMPLATES = {
    ("tray", "bowl", "spoon", "cereal", "milk", "glass", "juice"): 26,
    ("plate", "knife", "bread", "butter", "jam", "cup", "tea", "napkin"): 20,
    ("cup", "coffee", "milk", "sugar", "spoon"): 14,
}
EXTRA_ITEMS = ["napkin", "glass", "spoon", "plate", "fruit", "honey"]

TICKET_ROUTES = {
    ("open", "triage", "answer", "confirm", "close"): 40,
    ("open", "triage", "escalate", "diagnose", "fix", "test", "deploy", "confirm", "close"): 25,
    ("open", "ask", "wait", "remind", "wait", "remind", "expire"): 15,
}


def mutate_row(template, extras, rate, rng):
    """Return a copy with a deletion, insertion or swap at each item, with probability `rate`."""
    row = []
    for item in template:
        edit = rng.choice(["delete", "insert", "swap"]) if rng.random() < rate else None
        if edit == "swap" and row:
            row.insert(-1, item)
        elif edit != "delete":
            row += [item, rng.choice(extras)] if edit == "insert" else [item]
    return row


def repeat_and_shuffle(counts, rng):
    items = [item for item, count in counts.items() for _ in range(count)]
    rng.shuffle(items)
    return items


def make_breakfasts(rng):
    return [
        mutate_row(template, EXTRA_ITEMS, 0.1, rng)
        for template in repeat_and_shuffle(BREAKFAST_TEMPLATES, rng)
    ]


def make_heart_rates(rng):
    """Return one sample per minute of a steady run, interval training, or a sprint finish."""
    intensity_curves = {
        lambda t: 0.65 * (1 - exp(-12 * t)) * min(1, 8 * (1.04 - t)): 24,
        lambda t: 0.2 + 0.75 * sum(exp(-(((t - p) / 0.07) ** 2)) for p in (0.2, 0.5, 0.8)): 20,
        lambda t: 0.35 * (1 - exp(-12 * t)) + 0.7 * exp(-(((t - 0.9) / 0.12) ** 2)): 16,
    }
    rows = []
    for intensity in repeat_and_shuffle(intensity_curves, rng):
        minutes, pace, resting_rate = rng.randint(30, 48), rng.uniform(0.8, 1.25), rng.gauss(72, 2)
        times = [(minute / (minutes - 1)) ** pace for minute in range(minutes)]
        rows.append([round(resting_rate + 100 * intensity(t) + rng.gauss(0, 2), 1) for t in times])
    return rows


def make_tickets(rng):
    events = []
    for number, route in enumerate(repeat_and_shuffle(TICKET_ROUTES, rng), start=1001):
        time = datetime(2026, 3, 2, 8) + timedelta(minutes=rng.randrange(14 * 24 * 60))
        for event in [route[0], *mutate_row(route[1:], ["comment", "reassign"], 0.1, rng)]:
            events.append([f"T{number}", event, time.isoformat(timespec="minutes")])
            time += timedelta(minutes=rng.randint(5, 600))
    return sorted(events, key=lambda event: event[2])


def make_careers(rng):
    """Return 72 monthly states, from the last school year on, for 400 weighted respondents."""
    rows = []
    for number in range(1, 401):
        sex, cohort = rng.choice(["female", "male"]), rng.choice(["1980s", "1990s"])
        grades = "good" if rng.random() < 0.45 else "poor"
        pattern_weights = {
            (("school", 22), ("university", 38), ("work", 72)): 8 if grades == "good" else 1,
            (("school", 10), ("training", 28), ("work", 72)): 4 if sex == "male" else 1.5,
            (("school", 10), ("work", 72)): 3 if cohort == "1980s" else 1.5,
            (("school", 10), ("jobless", 22), ("training", 7), ("jobless", 72)): (
                2 if grades == "poor" else 0.3
            ),
        }
        months = []
        for state, mean_duration in rng.choices(list(pattern_weights), pattern_weights.values())[0]:
            months += [state] * max(round(rng.gauss(mean_duration, 0.15 * mean_duration)), 1)
            if rng.random() < 0.3:
                months += ["jobless"] * rng.randint(1, 5)
        months = (months + months[-1:] * 72)[:72]
        if rng.random() < 0.4:  # a short spell of employment or unemployment
            start, length = rng.randrange(24, 66), rng.randint(2, 6)
            state = "jobless" if months[start] == "work" else "work"
            months[start : start + length] = [state] * length
        rows.append([number, sex, cohort, grades, f"{rng.uniform(0.5, 1.5):.2f}", *months])
    return rows


def make_blobs(sizes, rng):
    return [
        [f"{rng.gauss(mean, 1):.3f}" for mean in center]
        for center in repeat_and_shuffle(sizes, rng)
    ]


def write_csv(path, rows, header=None, separator=","):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        writer.writerows(([header] if header else []) + rows)


def write_padded_csv(path, rows, column_prefix):
    width = max(map(len, rows))
    header = [f"{column_prefix}{position}" for position in range(1, width + 1)]
    write_csv(path, [row + [""] * (width - len(row)) for row in rows], header)


def main(output_directory):
    rng = random.Random(2027)
    write_padded_csv(output_directory / "sequences_str.csv", make_breakfasts(rng), "item")
    write_padded_csv(output_directory / "sequences_num.csv", make_heart_rates(rng), "minute")
    write_csv(output_directory / "tickets.csv", make_tickets(rng), ["ticket", "event", "time"])
    corners = [(0, 0, 0), (9, 0, 0), (0, 9, 0), (0, 0, 9), (9, 9, 9)]
    for name, sizes in {
        "three_blobs": {(0, 0): 100, (8, 1): 100, (3, 8): 100},
        "five_blobs_3d": dict(zip(corners, (120, 90, 60, 40, 30), strict=True)),
        "one_cloud": {(0, 0): 200},
    }.items():
        write_csv(
            output_directory / "points" / f"{name}.txt", make_blobs(sizes, rng), separator=" "
        )
    months = [f"{2010 + month // 12}-{month % 12 + 1:02}" for month in range(8, 80)]
    header = ["id", "sex", "cohort", "grades", "weight", *months]
    write_csv(output_directory / "careers.csv", make_careers(rng), header)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
