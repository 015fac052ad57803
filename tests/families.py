"""Generated groups that differ in one property. Each family makes one row of a given group."""

import numpy as np

TIMES = np.linspace(0, 1, 96)


def make_groups(family, rng, group_size=40, count=3):
    labels = rng.permutation(np.repeat(np.arange(count), group_size))
    return [family(group, rng) for group in labels], labels


def make_timing_row(group, rng):
    peak = 0.25 + 0.25 * group + rng.normal(0, 0.015)
    return np.exp(-0.5 * ((TIMES - peak) / 0.04) ** 2) + rng.normal(0, 0.1, 96)


def make_level_row(group, rng):
    return 3 * group + np.sin(2 * np.pi * (3 * TIMES + rng.random())) + rng.normal(0, 0.3, 96)


def make_frequency_row(group, rng):
    steps = np.arange(rng.integers(70, 130))
    phase = steps / (8, 14, 24)[group] + rng.random()
    return np.sin(2 * np.pi * phase) + rng.normal(0, 0.3, len(steps))


def make_shape_row(group, rng):
    """A pulse, an ascending ramp or a descending ramp, at a random position."""
    progress = (TIMES - rng.uniform(0.1, 0.6)) / 0.3
    height = (np.ones(96), progress, 1 - progress)[group]
    return np.where((progress > 0) & (progress < 1), 2 * height, 0) + rng.normal(0, 0.3, 96)


def make_content_row(group, rng):
    probabilities = np.roll([6, 6, 6, 1, 1, 1, 1, 1, 1], 3 * group) / 24
    return "".join(rng.choice(list("abcdefghi"), rng.integers(20, 120), p=probabilities))


def make_order_row(group, rng):
    """Random walks over seven tokens, whose most likely step size depends on the group."""
    length = rng.integers(20, 120)
    steps = np.where(rng.random(length) < 0.7, group + 1, rng.integers(7, size=length))
    return "".join("abcdefg"[index % 7] for index in rng.integers(7) + steps.cumsum())


def make_spell_row(group, rng):
    """The same three states on one time axis, changing early, midway or late."""
    start = 8 + 15 * group + rng.integers(-3, 4)
    middle = rng.integers(8, 13)
    return "a" * start + "b" * middle + "c" * (60 - start - middle)
