"""`Canvas`, which a plot draws on, and the steps that create and show each figure once."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
lazy import matplotlib as mpl
lazy from IPython.display import display
lazy from matplotlib import pyplot as plt
lazy from matplotlib.axes import Axes
lazy from matplotlib.backends import BackendFilter, backend_registry
lazy from matplotlib.figure import Figure, SubFigure
lazy from matplotlib.transforms import offset_copy

from seqcluster.common.types import Array
from seqcluster.plots.legend import Entry, draw_legend
from seqcluster.plots.style import MIN_FONT_SIZE, RC_PARAMS, SMALL_SIZE, apply_axes_style

type Target = Axes | Figure | SubFigure

_DPI = 120
_DECORATION_HEIGHT = 32  # of the tick labels and the label of an x axis
_FIGURE_LABEL = "seqcluster"


class Canvas:
    """Creates the panels and the legend of a plot. The user's figure is never resized."""

    def __init__(self, target: Target, is_resizable: bool, greyscale: bool = False) -> None:
        self.target: Any = target
        self.figure: Any = self.target.get_figure(root=True)
        self.is_resizable = is_resizable
        self.greyscale = greyscale

    @property
    def width(self) -> float:
        return get_size(self.target)[0]

    def create_panels(self, width: float, height: float, rows: int = 1, columns: int = 1) -> Array:
        """Return a 2-D array of Axes. `width` and `height` apply only to a resizable figure."""
        if self.is_resizable:
            self.figure.set_size_inches(width / 72, height / 72)
        if not isinstance(self.target, Axes):
            if self.figure.get_layout_engine() is None and not self.figure.axes:
                self.figure.set_layout_engine("constrained")
            self._panels = self.target.subplots(rows, columns, squeeze=False)
        elif rows == columns == 1:
            self._panels = np.array([[self.target]])
        elif spec := self.target.get_subplotspec():
            self.target.set_axis_off()
            self._panels = self._create_subgrid(spec, rows, columns).subplots(squeeze=False)
        else:
            raise ValueError("this plot has several panels. Pass a subplot or a figure as ax.")
        for ax in self._panels.flat:
            apply_axes_style(ax)
        return self._panels

    def create_panel(self, width: float, height: float) -> Axes:
        return self.create_panels(width, height)[0, 0]

    def add_legend(self, *sections: list[Entry]) -> None:
        """Add a legend below the panels. A resizable figure grows by its height."""
        if not any(sections):
            return
        parent, spec = self.target, None
        location: dict[str, Any] = {"loc": "outside lower center"}
        spacing = _DECORATION_HEIGHT if self._panels[0, 0].xaxis.get_visible() else 0
        if isinstance(parent, Axes):
            below = offset_copy(parent.transAxes, self.figure, y=-spacing / 72)
            location = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
            if self._panels.size > 1 or not self.figure.get_constrained_layout():
                spec = parent.get_subplotspec()
        if spec:  # the legend gets a subplot, which reserves its space
            parent, location = parent.figure.add_subplot(spec), {"loc": "center"}
            parent.set_axis_off()
        height = get_size(self.target)[1]
        for size in (SMALL_SIZE, 6, MIN_FONT_SIZE):
            legend = draw_legend(parent, sections, self.width, size, **location)
            legend_height = legend.get_window_extent().height * 72 / self.figure.dpi + size
            if self.is_resizable or legend_height <= height / 4 or size == MIN_FONT_SIZE:
                break
            legend.remove()
        if self.is_resizable:
            self.figure.set_figheight((height + legend_height) / 72)
        if spec:
            spacing = 0 if self.figure.get_constrained_layout() else spacing
            heights = [max(height - legend_height - spacing, legend_height), legend_height]
            parts = spec.subgridspec(2, 1, height_ratios=heights, hspace=2 * spacing / sum(heights))
            parent.set_subplotspec(parts[1])
            grid = self._create_subgrid(parts[0], *self._panels.shape)
            for index, ax in np.ndenumerate(self._panels):
                ax.set_subplotspec(grid[index])

    def run_layout(self) -> None:
        """Give the panels the sizes at which they will be drawn."""
        if engine := self.figure.get_layout_engine():
            engine.execute(self.figure)

    def _create_subgrid(self, spec: Any, rows: int, columns: int) -> Any:
        if self.figure.get_constrained_layout():
            return spec.subgridspec(rows, columns, hspace=0, wspace=0)
        # Without constrained layout, only this spacing keeps labels off the neighboring panel.
        height = spec.get_position(self.figure).height * get_size(self.target.figure)[1]
        panel_height = max(height - _DECORATION_HEIGHT * (rows - 1), height / 3) / rows
        return spec.subgridspec(rows, columns, hspace=_DECORATION_HEIGHT / panel_height, wspace=0.3)


def get_size(target: Target) -> tuple[float, float]:
    """Return the width and height in points."""
    scale = 72 / target.figure.dpi
    return target.bbox.width * scale, target.bbox.height * scale


def run_plot(draw: Callable[..., None], ax: Any, *arguments: Any, greyscale: bool = False) -> Any:
    """Call `draw(canvas, *arguments)` and return `ax`; without `ax`, show and return a figure."""
    if not isinstance(ax, Axes | Figure | SubFigure | None):
        raise TypeError(f"ax must be one matplotlib Axes or a Figure; got {type(ax).__name__}.")
    # The first figure activates the backend, whose rcParams `rc_context` must not revert.
    target: Any = plt.figure(dpi=_DPI, layout="constrained") if ax is None else ax
    try:
        with mpl.rc_context(RC_PARAMS):
            draw(Canvas(target, ax is None, greyscale), *arguments)
    except BaseException:
        if ax is None:
            plt.close(target)
        raise
    if ax is None:
        _show_figure(target)
    elif isinstance(ax, Figure) and ax.canvas.manager and _is_inline_backend():
        _limit_display(ax, is_displayed=False)  # the backend displays it when the cell ends
    return target


def create_figure(draw: Callable[..., None], *arguments: Any, **options: Any) -> Figure:
    """Return a new figure that pyplot does not manage, for saving."""
    figure = Figure(dpi=_DPI, layout="constrained")
    with mpl.rc_context(RC_PARAMS):
        draw(Canvas(figure, is_resizable=True), *arguments, **options)
    return figure


def validate_result[T](result: Any, expected_type: type[T], producer: str) -> T:
    if not isinstance(result, expected_type):
        raise TypeError(
            f"this plot takes the {expected_type.__name__} that {producer} returns; "
            f"got {type(result).__name__}."
        )
    return result


def _show_figure(figure: Figure) -> None:
    """Show a new figure now, so that it follows whatever was printed before it."""
    if mpl.get_backend().lower() in backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE):
        # There is no window to close. Only the latest figure stays open, for `plt.savefig`.
        plt.close(_FIGURE_LABEL)
        figure.set_label(_FIGURE_LABEL)
        return
    if _is_inline_backend():
        display(figure)  # `plt.show` would also flush the figures that the user is still drawing
        plt.close(figure)
    else:
        plt.show()
    _limit_display(figure, is_displayed=True)


def _is_inline_backend() -> bool:
    return _get_shell() is not None and "inline" in mpl.get_backend()


def _limit_display(figure: Figure, is_displayed: bool) -> None:
    """Prevent a second display of `figure` as the value of the current notebook cell."""
    if shell := _get_shell():
        method = partial(_display_once, figure, shell.execution_count, is_displayed)
        vars(figure)["_ipython_display_"] = method


def _display_once(figure: Figure, execution_count: int, is_displayed: bool) -> None:
    is_same_cell = _get_shell().execution_count == execution_count
    if not (is_same_cell and is_displayed):
        del vars(figure)["_ipython_display_"]
        display(figure)
    if is_same_cell:
        _limit_display(figure, is_displayed=True)


def _get_shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
