"""Python code that reproduces a result, generated from its fitted pipeline without any I/O."""

import dataclasses
from typing import Any, cast

from seqcluster.clustering.registry import RESULT_METHODS
from seqcluster.clustering.result import Call, Clustering
from seqcluster.common.version import __version__
from seqcluster.distances.base import Distance

_MAX_LITERAL_VALUES = 20_000  # a longer literal is replaced by a variable that the user defines


def get_settings(clustering: Clustering) -> dict[str, Any]:
    """Return the method, the distance, the options and the package version."""
    options = _get_call(clustering).options
    if "init" in options:  # the name of the initialization, in place of any given centers
        options["init"] = clustering.settings["init"]
    settings = {"method": clustering.method, "distance": repr(clustering.distance)}
    return settings | options | {"version": f"seqcluster {__version__}"}


def generate_reproduction_code(clustering: Clustering) -> str:
    """Return code that assigns the same clustering to `result`. Comments name what it requires."""
    pipeline, (function, options) = clustering.pipeline, _get_call(clustering)
    lines, needs_weights = _generate_data_code(clustering, isinstance(options.get("init"), list))
    is_matrix = pipeline.template.kind == "indices"
    distance = repr("precomputed") if is_matrix else _format_distance(pipeline.distance)
    if pipeline.is_prefitted:
        distance = "distance"
        lines += [
            f"# distance is the {type(pipeline.distance).__name__} that was fitted beforehand. "
            "Fitting it to data can give other labels.",
            "# If the result was saved, use: distance = load(path).distance",
        ]
    keywords = {name: _format_literal(value, name) for name, value in options.items()}
    if needs_weights:
        lines.append(f"weights = {_format_literal(clustering.data.weights.tolist(), 'weights')}")
        keywords["weights"] = "weights"
    arguments = ", ".join([distance, *(f"{name}={code}" for name, code in keywords.items())])
    if function == "choose_k":
        lines.append(f"choice = choose_k(data, {arguments})")
        lines.append(f"result = choice.clustering({clustering.k})")
    elif function == "from_labels":
        lines.append(f"labels = {_format_literal(clustering.labels.tolist(), 'labels')}")
        lines.append(f"result = from_labels(data, labels, {arguments})")
    else:
        k = None if "threshold" in options else clustering.k
        lines.append(f"result = {function}({k}, data, {arguments})")
    if clustering.names is not None:
        lines.append(f"result = result.rename({list(clustering.names)!r})")
    return "\n".join(lines)


def _get_call(clustering: Clustering) -> Call:
    """Return the call that produced the result, without the options that are None."""
    name = RESULT_METHODS[clustering.method].function.__name__
    call = clustering.origin or Call(name, {**clustering.settings, "seed": clustering.seed})
    return Call(call.function, {k: v for k, v in call.options.items() if v is not None})


def _generate_data_code(clustering: Clustering, has_centers: bool) -> tuple[list[str], bool]:
    """Return the lines that define `data`, and whether the weights must be passed separately."""
    template, has_weights = clustering.pipeline.template, bool((clustering.data.weights != 1).any())
    source, scaling = template.source, template.scaling
    # The initial centers are stored scaled, and `k_means` must not scale them again.
    scaled_rows = "data.to_lists()" if scaling and has_centers else None
    if source is None or source.path is None or "rows" in source.modified:
        lines = [f"# data holds the rows that were clustered{f', {scaling}' if scaling else ''}"]
        needs_weights, needs_tokens = has_weights, False
    else:
        options, _, reader = source.get_reader_call()
        arguments = "".join(f", {name}={value!r}" for name, value in options.items())
        lines = [f"data = {reader}({source.name!r}{arguments})"]
        needs_weights, needs_tokens = "weights" in source.modified, "kind" in source.modified
        if scaling and scaling.means is not None and needs_weights:
            # The weights that `standardize` used are unknown, so it cannot be called again.
            lines.insert(0, "import numpy as np")
            lines.append(f"means = {_format_literal(scaling.means, 'means')}")
            lines.append(f"deviations = {_format_literal(scaling.deviations, 'deviations')}")
            shape = (-1, *template.values.shape[1:])
            scaled_rows = f"[(np.reshape(row, {shape}) - means) / deviations for row in data]"
        elif scaling:
            lines.append(f"data = {'standardize' if scaling.means else 'z_normalize'}(data)")
    if scaled_rows:
        lines.append("# The next line keeps no scaling: result.predict requires scaled rows.")
        lines.append(f"data = Sequences({scaled_rows}, ids=data.ids)")
        needs_weights = has_weights
    if needs_tokens:
        lines.append('data = Sequences(data, kind="tokens")')
    if template.metadata.survey_weights:
        lines.append("data = Sequences(data, survey_weights=True)")
    return lines, needs_weights


def _format_distance(distance: Distance) -> str:
    if not distance.is_verified or distance.black_box:
        return repr(distance)
    names = [field.name for field in dataclasses.fields(cast(Any, distance)) if field.repr]
    arguments = (f"{name}={_format_literal(getattr(distance, name), name)}" for name in names)
    return f"{type(distance).__name__}({', '.join(arguments)})"


def _format_literal(value: Any, name: str) -> str:
    """Return `value` as code. A named tuple, such as a cost table, becomes a plain tuple."""
    code = repr(tuple(value) if isinstance(value, tuple) else value)
    return code if code.count(",") <= _MAX_LITERAL_VALUES else f"your_{name}"
