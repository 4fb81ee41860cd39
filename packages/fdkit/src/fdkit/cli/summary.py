"""The headline and the tables that people read."""

from collections.abc import Sequence

from fdkit.cli.terminal import say, show_table
from fdkit.findings import NOT_JUDGED, OUTLIER
from fdkit.wording import counted
from fdkit.workflow.rows import FEW, MOST_OUTLIERS, Digest, oddest_first


def headline(digest: Digest, noun: str, how: Sequence[str], remark: str = "") -> str:
    """Such as "2 outliers among 60 curves (auto). 1 not judged."."""
    found = counted(digest.statuses[OUTLIER], "outlier")
    if "cluster" in digest.first:
        found = counted(len(digest.sizes), "cluster")
    among = f"{found} among {counted(digest.n_judged, noun)} ({', '.join(filter(None, how))})."
    apart = {"in no cluster": digest.statuses["noise"], NOT_JUDGED: digest.statuses[NOT_JUDGED]}
    counts = [f"{count:,} {status}." for status, count in apart.items() if count]
    return " ".join(filter(None, [among, remark, *counts]))


def show(digest: Digest, noun: str, how: Sequence[str], remark: str = "") -> None:
    say(headline(digest, noun, how, remark))
    if "cluster" in digest.first:
        _show_clusters(digest)
    else:
        _show_outliers(digest)
    if len(rows := digest.not_judged):
        show_table([NOT_JUDGED, "reason"], zip(rows["id"], rows["reason"], strict=True))
        _show_rest(digest.statuses[NOT_JUDGED] - len(rows))


def _show_outliers(digest: Digest) -> None:
    rows = digest.notable
    if "p_value" in rows and digest.statuses.total() <= FEW:  # the normal ones are news too
        rows = oddest_first(digest.first[digest.first["status"] != NOT_JUDGED])
    cells = {name: list(rows[name]) for name in ("id", "group") if name in rows}
    if (rows["status"] != OUTLIER).any():
        cells["status"] = list(rows["status"])
    cells["score"] = [f"{score:.4g}" for score in rows["score"]]
    if "p_value" in rows:
        cells["p-value"] = [f"{p:.2g}" for p in rows["p_value"]]
    if "filled" in rows and rows["filled"].any():
        cells["filled"] = list(rows["filled"])
    if any(rows["reason"]):
        cells["reason"] = list(rows["reason"])
    if len(rows):
        show_table(list(cells), zip(*cells.values(), strict=True))
        _show_rest(digest.statuses[OUTLIER] - len(rows))


def _show_clusters(digest: Digest) -> None:
    names = digest.notable.groupby("cluster")["id"].agg(", ".join).head(MOST_OUTLIERS)
    if len(names):
        rows = [(number, f"{digest.sizes[number]:,}", text) for number, text in names.items()]
        show_table(["cluster", "size", "most typical"], rows)
        _show_rest(len(digest.sizes) - len(names))


def _show_rest(n_more: int) -> None:
    if n_more > 0:
        say(f"... and {n_more:,} more, which a file written with -o holds too.")
