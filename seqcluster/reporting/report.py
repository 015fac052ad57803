"""The report: a clustering, its figures and its validation in one self-contained HTML file."""

import base64
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

lazy from matplotlib import style
lazy from matplotlib.colors import to_hex

from seqcluster.clustering.data_kind import DataKind
from seqcluster.clustering.result import Clustering, to_clustering
from seqcluster.common.atomic_write import check_output_path, write_text
from seqcluster.common.formatting import escape_control_characters, format_count
from seqcluster.common.types import Array, FilePath
from seqcluster.compute.parallel import open_execution_context
from seqcluster.data.sequences import Sequences
from seqcluster.distances.precomputed import can_compute_distances
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.evaluation.diagnostics import diagnose_clusters
from seqcluster.evaluation.silhouette import sampled_silhouette
from seqcluster.evaluation.stability import compute_jaccard_scores
from seqcluster.plots.canvas import create_figure
from seqcluster.plots.colors import get_cluster_color, get_contrast_color, split_token_channels
from seqcluster.plots.dendrogram import draw_dendrogram
from seqcluster.plots.distribution import draw_distribution
from seqcluster.plots.groups import compute_axis_length
from seqcluster.plots.k_selection import draw_choice
from seqcluster.plots.rows import draw_clusters
from seqcluster.plots.silhouette import compute_mean_silhouettes, draw_silhouette
from seqcluster.reporting import descriptions, html, methods
from seqcluster.reporting.reproduction_code import generate_reproduction_code, get_settings
from seqcluster.reporting.rows import has_custom_ids
from seqcluster.reporting.summary.clusters import Summary, summarize_clusters
from seqcluster.reporting.tables import build_cluster_comparison
from seqcluster.reporting.text import MAX_CLUSTERS, format_clustering_headline
from seqcluster.reporting.views import View, build_score_view

_MAX_MEMBERS = 20  # listed for each cluster
_MAX_OVERVIEW_CLUSTERS = 20  # in the opening section and the comparison table
_MAX_ALIGNED_LENGTH = 200  # in longer rows, single edits are too small to see
_MAX_PANELS = 60
_DPI = 224  # two image pixels for each CSS pixel, at 112 CSS pixels per inch


def write_report(
    clustering_or_choice: Clustering | Choice,
    path: FilePath,
    *,
    title: str | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> None:
    """Write a result as one HTML file, for a reader who has not seen the data.

    It contains an overview, the figures, a profile of each cluster, the evidence for k, how the
    data was read, code that reproduces the result, and a methods paragraph with references. The
    file loads no external resource and runs no script. It shows some rows with their ids.

    Parameters
    ----------
    clustering_or_choice : Clustering or Choice
        The result. A `Choice` adds the evidence for its number of clusters.
    path : str or Path
        The file to write. The file that the data was read from is never replaced.
    title : str, optional
        The heading; by default the number of clusters and the name of the data's file.
    workers, executor, progress : optional
        As for `k_means`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import seqcluster as sc
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "report.html")
    ...     sc.write_report(sc.k_means(2, ["abc", "abd", "xy", "xyz"], seed=0), path)
    ...     "The 4 sequences were divided into 2 clusters." in path.read_text("utf-8")
    True
    """
    choice = clustering_or_choice if isinstance(clustering_or_choice, Choice) else None
    clustering = to_clustering("write_report", clustering_or_choice)
    data, source = clustering.data, clustering.data.source
    inputs = [source.path if source else None]
    check_output_path(path, inputs)
    default_title = format_count(len(clustering.centers), "cluster")
    if source and source.path:
        default_title += f" in {escape_control_characters(Path(source.name).name)}"
    summary = summarize_clusters(clustering)
    with open_execution_context("report", workers, executor, progress):
        silhouette, scores = _compute_validation_scores(clustering)
        figures = render_figures(clustering, choice, summary.kind, silhouette)
    styles = get_token_styles(data)
    page = html.render_template(
        "report.html",
        title=title or default_title,
        summary=summary,
        headline=format_clustering_headline(clustering),
        overview=methods.format_overview(clustering, choice, scores),
        warning=diagnose_clusters(clustering),
        contrast_legend=descriptions.CONTRAST_LEGEND,
        unused_columns=descriptions.describe_unused_columns(source),
        figures=figures,
        comparison=build_cluster_comparison(summary, _MAX_OVERVIEW_CLUSTERS),
        insignificant=[a.name for a in summary.attributes if not any(a.contrasts)],
        clusters=_build_cluster_sections(summary, styles),
        overview_count=_MAX_OVERVIEW_CLUSTERS,
        stability=[(jaccard, methods.describe_stability(jaccard)) for jaccard in scores.jaccard],
        ids=data.ids,
        id_prefix="id" if has_custom_ids(data) else "row",
        choice_view=_build_choice_section(choice) if choice else None,
        head=html.build_head_view(data, styles),
        settings=get_settings(clustering),
        code=generate_reproduction_code(clustering),
        methods=methods.format_methods(summary, choice, scores),
    )
    write_text(path, page, inputs=inputs)


def _compute_validation_scores(
    clustering: Clustering,
) -> tuple[tuple[Array, Array] | None, methods.ValidationScores]:
    """Return the result of `sampled_silhouette`, if it can be computed, and the scores."""
    # A precomputed matrix is not saved, so a loaded result may be unable to compute distances.
    if len(clustering.centers) == 1 or not can_compute_distances(clustering.distance):
        return None, methods.ValidationScores()
    indices, widths = sampled_silhouette(clustering)
    _, mean = compute_mean_silhouettes(clustering, indices, widths)
    sample_size = len(indices) if len(indices) < len(clustering.data) else None
    scores = methods.ValidationScores(mean, sample_size)
    if clustering.method != "labels":  # given labels cannot be recomputed on a bootstrap sample
        jaccard = compute_jaccard_scores(clustering, methods.BOOTSTRAP_RUNS, clustering.seed or 0)
        scores = scores._replace(jaccard=jaccard.mean(axis=0).tolist())
    return (indices, widths), scores


def _build_choice_section(choice: Choice) -> View:
    view = build_score_view(choice)
    return view._replace(frame=view.frame.rename(columns=lambda name: name.replace("_", " ")))


def _build_cluster_sections(summary: Summary, styles: html.TokenStyles) -> list[dict[str, Any]]:
    clustering, data = summary.clustering, summary.clustering.data
    titles, centers = clustering.titles, clustering.centers[:MAX_CLUSTERS]
    sections = []
    for cluster, center in enumerate(html.render_rows(centers, data, styles)):
        profile = summary.profiles[cluster]
        indices, weights = clustering.get_members(cluster)
        indices = indices[:_MAX_MEMBERS]
        numbers = {
            "distance": clustering.distances[indices],
            "weight" if data.has_survey_weights else "count": weights[:_MAX_MEMBERS],
        }
        section = {
            "title": titles[cluster],
            "color": get_cluster_color(cluster),
            "profile": profile,
            "description": descriptions.format_cluster_summary(summary, cluster),
            "features": descriptions.list_features(summary, cluster),
            "center": center,
            "typical": html.render_typical_row(profile, data, styles),
            "members": html.build_row_frame(data[indices], data, styles, "row", numbers),
            "omitted_weight": weights[_MAX_MEMBERS:].sum(),
        }
        sections.append(section)
    return sections


def render_figures(
    clustering: Clustering,
    choice: Choice | None,
    kind: DataKind,
    silhouette: tuple[Array, Array] | None,
) -> dict[str, str]:
    """Return PNG data URIs by name, in display order. `silhouette` holds indices and values."""
    figures = _render_cluster_figures(clustering, kind)
    if clustering.tree is not None:
        figures["dendrogram"] = _render_png(draw_dendrogram, clustering)
    if silhouette is not None:
        figures["silhouette"] = _render_png(draw_silhouette, clustering, *silhouette)
    if choice is not None:
        figures["choice"] = _render_png(draw_choice, choice, show_reason=False)
    return figures


def get_token_styles(data: Sequences) -> dict[Any, str]:
    """Return the CSS that gives each token its color in the figures; "" if it has no own color."""
    if data.kind != "tokens":
        return {}
    styles = dict.fromkeys(data.tokens or (), "")
    channel, *other_channels = split_token_channels(data)
    if not other_channels:  # a multichannel token has several colors
        for code in channel.colors.codes:
            color = to_hex(channel.colors.rgba[code])
            styles[channel.tokens[code]] = (
                f"background: {color}; color: {get_contrast_color(color)}"
            )
    return styles


def _render_cluster_figures(clustering: Clustering, kind: DataKind) -> dict[str, str]:
    if kind in ("points", "distances"):
        return {kind: _render_png(draw_clusters, clustering)}
    if clustering.k > _MAX_PANELS:
        return {}
    distribution = _render_png(draw_distribution, clustering)
    if kind == "series":
        return {"series": _render_png(draw_clusters, clustering), "quantiles": distribution}
    if kind == "states":
        states = _render_png(draw_clusters, clustering, sort="start")
        return {"distribution": distribution, "states": states}
    figures = {"tokens": _render_png(draw_clusters, clustering)}
    # An alignment is informative only if the rows were clustered by their edits.
    if clustering.distance.elastic and compute_axis_length(clustering.data) <= _MAX_ALIGNED_LENGTH:
        figures["alignment"] = _render_png(draw_clusters, clustering, align=True)
    return figures | {"distribution": distribution}


def _render_png(draw: Callable[..., None], *arguments: Any, **options: Any) -> str:
    file = io.BytesIO()
    with style.context("default"):  # a notebook's dark style would not suit the page
        figure = create_figure(draw, *arguments, **options)
        figure.savefig(file, format="png", dpi=_DPI, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
