"""The fitted scaling of numeric rows, which `predict` applies to new rows."""

from dataclasses import dataclass

import numpy as np

from seqcluster.common.types import Array

# A standard deviation below this fraction of the mean is rounding error, and is not scaled up.
_RELATIVE_EPSILON = 1e-14


@dataclass(frozen=True)
class Scaling:
    """With no `means`, each row is scaled by its own statistics; with them, each column."""

    means: tuple[float, ...] | None = None
    deviations: tuple[float, ...] | None = None
    per_channel: bool = False
    """Whether there is one mean for each channel, over all positions."""

    def __str__(self) -> str:
        if self.means is None:
            return "each row z-normalized"
        return "each channel standardized" if self.per_channel else "each column standardized"

    def apply(self, values: Array, offsets: Array) -> Array:
        """Return the scaled flat values of some rows."""
        lengths = np.diff(offsets)
        items = values if values.ndim == 2 else values[:, None]
        if self.means is None or self.deviations is None:
            scaled = _normalize_rows(items, offsets[:-1][lengths > 0], lengths[lengths > 0])
        elif self.per_channel:
            if items.shape[1] != len(self.means):
                raise ValueError(
                    f"the rows must have {len(self.means)} channels; got {items.shape[1]}."
                )
            scaled = (items - self.means) / self.deviations
        else:
            width = len(self.means) // items.shape[1]
            if (lengths != width).any():
                row = np.argmax(lengths != width)
                raise ValueError(
                    f"row {row} has {lengths[row]} items, and the standardized columns are "
                    f"{width}. Columns need rows of one length; for series use z_normalize."
                )
            scaled = (items.reshape(len(lengths), -1) - self.means) / self.deviations
        return scaled.reshape(values.shape)


def fit_standard_scaling(table: Array, weights: Array, per_channel: bool = False) -> Scaling:
    """Return the scaling that gives each column weighted mean 0 and standard deviation 1."""
    means = table[0] + np.average(table - table[0], axis=0, weights=weights)
    deviations = np.sqrt(np.average((table - means) ** 2, axis=0, weights=weights))
    deviations[is_constant(deviations, means)] = 1.0
    return Scaling(tuple(means.tolist()), tuple(deviations.tolist()), per_channel)


def is_constant(deviations: Array, levels: Array) -> Array:
    """Return which standard deviations are only the rounding error of values at `levels`."""
    return deviations <= _RELATIVE_EPSILON * np.abs(levels)


def _normalize_rows(items: Array, starts: Array, lengths: Array) -> Array:
    def compute_means(values: Array) -> Array:
        return np.repeat(np.add.reduceat(values, starts) / lengths[:, None], lengths, axis=0)

    # Subtracting the first item keeps the sums, and so their rounding error, small.
    first_items = np.repeat(items[starts], lengths, axis=0)
    centered = items - first_items
    centered -= compute_means(centered)
    deviations = np.sqrt(compute_means(centered**2))
    return centered / np.where(is_constant(deviations, first_items), np.inf, deviations)
