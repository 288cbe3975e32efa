"""The chart on the performance page."""

from matplotlib.figure import Figure


def draw_ratios(ratios, path):
    """`ratios` has (case, peer, times faster) for each bar."""
    figure = Figure(figsize=(8, 0.27 * len(ratios) + 1.2), layout="constrained")
    axes = figure.subplots()
    for peer in dict.fromkeys(peer for _, peer, _ in ratios):
        bars = {place: ratio for place, (_, own, ratio) in enumerate(ratios) if own == peer}
        axes.bar_label(axes.barh(list(bars), list(bars.values()), label=peer), fmt="{:,.0f}×", padding=3)
    axes.set_yticks(range(len(ratios)), [case for case, _, _ in ratios])
    axes.set(xscale="log", xlim=(1, 3 * max(ratio for *_, ratio in ratios)), ylim=(len(ratios) - 0.4, -0.6))
    axes.set_xlabel("times faster than the peer, on one thread")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
