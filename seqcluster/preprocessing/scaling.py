"""Rescaling of numeric rows, which the fitted pipeline repeats on new rows."""

import numpy as np

from seqcluster.common.types import Data
from seqcluster.data.scaling import Scaling, fit_standard_scaling
from seqcluster.data.sequences import Sequences
from seqcluster.preprocessing.inputs import to_sequences


def z_normalize(data: Data) -> Sequences:
    """Give each row, and each of its channels, mean 0 and standard deviation 1.

    Rows then differ in shape alone. A constant row becomes zeros.

    Parameters
    ----------
    data : Data
        Rows of numbers.

    Returns
    -------
    Sequences
        A clustering of them scales new rows in the same way when it predicts.

    See Also
    --------
    standardize : Keeps the differences in level between the rows.

    Examples
    --------
    >>> z_normalize([[1, 3], [10, 30]]).to_lists()
    [[-1.0, 1.0], [-1.0, 1.0]]
    """
    return _validate_unscaled(data).apply_scaling(Scaling())


def standardize(data: Data) -> Sequences:
    """Give each column of points, or each channel of series, mean 0 and standard deviation 1.

    Measurements then count alike, whatever their units. A channel is scaled over all the steps of
    all the rows, so each row keeps its shape. Rows are series if they have channels, differ in
    length or come from a long table.

    Parameters
    ----------
    data : Data
        Rows of numbers. Their weights count in the means and the deviations.

    Returns
    -------
    Sequences
        A clustering of them applies the same means and deviations to new rows when it predicts.

    See Also
    --------
    z_normalize : Scales each row by its own mean and deviation.

    Examples
    --------
    >>> standardize([[1, 100], [3, 300]]).to_lists()
    [[-1.0, -1.0], [1.0, 1.0]]
    >>> standardize([[[1, 100], [3, 100]], [[1, 300], [3, 300]]])[0]
    [[-1.0, -1.0], [1.0, -1.0]]
    """
    rows = _validate_unscaled(data)
    per_channel = rows.kind == "series" or rows.channel_count > 1 or rows.channel_names is not None
    if per_channel:
        table = rows.values.reshape(-1, rows.channel_count)
        weights = np.repeat(rows.weights, rows.lengths)
    else:
        table = rows.values.reshape(len(rows), -1)
        weights = rows.weights
    return rows.apply_scaling(fit_standard_scaling(table, weights, per_channel))


def _validate_unscaled(data: Data) -> Sequences:
    rows = to_sequences(data, "auto")
    if rows.tokens is not None:
        raise ValueError("only numbers can be scaled, and the data holds tokens or nothing.")
    if rows.scaling:
        raise ValueError(f"the data is scaled already ({rows.scaling}). Scale it once.")
    return rows
