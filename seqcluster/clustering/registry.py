"""The table of methods, which the command, `choose_k`, `stability` and `load` read."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from seqcluster.clustering.from_labels import from_labels
from seqcluster.clustering.hierarchical import LINKAGES, compute_tree_labels, hierarchical
from seqcluster.clustering.initialization import INITIALIZERS
from seqcluster.clustering.kmeans import EXPLICIT_INIT, compute_k_means_labels, k_means
from seqcluster.clustering.kmedoids import compute_k_medoids_labels, k_medoids
from seqcluster.clustering.result import Clustering
from seqcluster.clustering.sweep import HierarchicalSweep, KMeansSweep, KMedoidsSweep, Sweep
from seqcluster.common.types import Array
from seqcluster.common.validation import (
    validate_choice,
    validate_float,
    validate_integer,
    validate_optional_integer,
)


class Method(NamedTuple):
    name: str
    function: Callable[..., Clustering]
    """The public function, which takes k, the data and the distance first."""
    compute_labels: Callable[..., Array]
    """Labels a resample of embedded rows, given `(k, rows, distance, rng, **settings)`."""
    sweep: type[Sweep]
    settings: Mapping[str, Callable[[str, Any], Any]] = frozendict()
    """The validator of each option that every result records."""
    optional_settings: Mapping[str, Callable[[str, Any], Any]] = frozendict()
    """The same for options that are recorded only if they were passed."""
    references: tuple[str, ...] = ()
    """The publications that the report's methods paragraph cites."""

    def validate_settings(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return the validated settings of a saved result."""
        validators = {**self.settings, **self.optional_settings}
        if not self.settings.keys() <= settings.keys() <= validators.keys():
            raise ValueError(
                f"settings must have the keys {list(self.settings)}; got {list(settings)!r:.200}."
            )
        return {name: validators[name](name, value) for name, value in settings.items()}


_METHODS = [
    Method(
        "k-means",
        k_means,
        compute_k_means_labels,
        KMeansSweep,
        settings={
            "init": partial(validate_choice, choices=[*INITIALIZERS, EXPLICIT_INIT]),
            "restarts": validate_optional_integer,
            "max_iter": validate_integer,
        },
        references=(
            "D. Arthur and S. Vassilvitskii (2007). k-means++: the advantages of careful seeding. "
            "Proceedings of the 18th ACM-SIAM Symposium on Discrete Algorithms, 1027-1035.",
            "B. Fritzke (2020). Breathing k-means. arXiv:2006.15666.",
        ),
    ),
    Method(
        "k-medoids",
        k_medoids,
        compute_k_medoids_labels,
        KMedoidsSweep,
        settings={"restarts": validate_optional_integer},
        references=(
            "E. Schubert and P. J. Rousseeuw (2021). Fast and eager k-medoids clustering: O(k) "
            "runtime improvement of the PAM, CLARA, and CLARANS algorithms. Information "
            "Systems 101.",
        ),
    ),
    Method(
        "hierarchical",
        hierarchical,
        compute_tree_labels,
        HierarchicalSweep,
        settings={"linkage": partial(validate_choice, choices=LINKAGES)},
        optional_settings={"threshold": partial(validate_float, minimum=0)},
        references=(
            "F. Murtagh and P. Legendre (2014). Ward's hierarchical agglomerative clustering "
            "method: which algorithms implement Ward's criterion? Journal of Classification 31, "
            "274-295.",
        ),
    ),
]
METHODS = {method.name: method for method in _METHODS}

# Given labels cannot be recomputed, so `stability` tests whether k-means recovers those groups.
_LABELS = Method("labels", from_labels, compute_k_means_labels, KMeansSweep)
RESULT_METHODS = {**METHODS, _LABELS.name: _LABELS}
"""Every value that `Clustering.method` can have."""
