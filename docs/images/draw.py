"""Draw the figures in this directory from the example data: `python docs/images/draw.py`."""

from pathlib import Path

from matplotlib import pyplot as plt

import seqcluster as sc

OUTPUT_DIRECTORY = Path(__file__).parent
DATA_DIRECTORY = OUTPUT_DIRECTORY.parents[1] / "data"


def save_figure(name, figure, dpi=120):
    figure.savefig(OUTPUT_DIRECTORY / f"{name}.png", dpi=dpi, pil_kwargs={"optimize": True})


def main():
    plt.switch_backend("agg")
    breakfasts = sc.read_sequences(DATA_DIRECTORY / "sequences_str.csv")
    choice = sc.choose_k(breakfasts, seed=0)
    figure, (left_axes, right_axes) = plt.subplots(
        1, 2, figsize=(11, 7), width_ratios=(3, 4), layout="constrained"
    )
    sc.plot_clusters(choice.best, ax=left_axes)
    sc.plot_clusters(choice.best, align=True, ax=right_axes)
    save_figure("clusters", figure, dpi=140)
    save_figure("distribution", sc.plot_distribution(choice.best))
    save_figure("choice", sc.plot_choice(choice))
    save_figure("dendrogram", sc.plot_dendrogram(sc.hierarchical(3, breakfasts)))
    heart_rates = sc.read_sequences(DATA_DIRECTORY / "sequences_num.csv")
    save_figure("series", sc.plot_clusters(sc.k_means(3, heart_rates, "dtw", seed=0)))
    states = ["school", "university", "training", "work", "jobless"]
    careers = sc.read_sequences(
        DATA_DIRECTORY / "careers.csv", weight_column="weight", states=states
    )
    names = ["University", "Training", "Straight to work", "Jobless"]
    typology = sc.hierarchical(4, careers, "optimal-matching").rename(names)
    save_figure("study", sc.plot_distribution(typology))
    save_figure("index", sc.plot_data(careers, by="grades", sort="end", greyscale=True))


if __name__ == "__main__":
    main()
