"""The headline and the tables that people read, as text or as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from fdkit.findings import NOT_JUDGED, OUTLIER, Episode, Ranking, is_close_call
from fdkit.results.digest import FEW, MOST_NOT_JUDGED, Digest, Record
from fdkit.wording import aligned, amount, counted, inert

_MOST_EPISODES, _MOST_SERIES, _MOST_SHARED, _MOST_IN_A_FLEET = 10, 10, 20, 10


@dataclass(frozen=True)
class Listing:
    """Columns of text by heading, and how many more rows there are in `where`."""

    columns: dict[str, list[str]]
    n_more: int = 0
    where: str = "the full result"

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))

    @property
    def rest(self) -> str:
        return f"... and {self.n_more:,} more in {self.where}." if self.n_more > 0 else ""

    def text(self, width: int | None) -> str:
        return f"{aligned([list(self.columns), *self.rows], width)}\n{self.rest}".rstrip()

    def html(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            inner = (f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)
            return f"<tr>{''.join(inner)}</tr>"

        body = "".join(row("td", cells) for cells in self.rows)
        rest = f"<p>{self.rest}</p>" * bool(self.rest)
        return f"<table>{row('th', list(self.columns))}{body}</table>{rest}"


@dataclass(frozen=True)
class Summary:
    headline: str
    listings: Sequence[Listing]

    def text(self, width: int | None = None) -> str:
        tables = (listing.text(width) for listing in self.listings if listing.rows)
        return "\n\n".join([inert(self.headline), *tables])

    def html(self, notes: Sequence[str]) -> str:
        tables = "".join(listing.html() for listing in self.listings if listing.rows)
        told = "".join(f"<p>Note: {escape(note)}</p>" for note in notes)
        # The classes keep a notebook from reading dollar signs in names as mathematics.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}<p><b>{escape(self.headline)}</b></p>{tables}{told}</div>"


def _headline(found: str, digest: Digest, noun: str, how: Sequence[str], remark: str = "") -> str:
    among = f"{found} among {counted(digest.n_judged, noun)} ({', '.join(filter(None, how))})."
    apart = {"in no cluster": digest.statuses["noise"], NOT_JUDGED: digest.statuses[NOT_JUDGED]}
    counts = [f"{count:,} {status}." for status, count in apart.items() if count]
    return " ".join(filter(None, [among, remark, *counts]))


def outlier_summary(
    digest: Digest, noun: str, how: Sequence[str], episodes: Sequence[Episode] = ()
) -> Summary:
    """Such as "2 outliers among 60 curves (auto). 1 not judged."; episodes come first."""
    n_odd, remark = digest.statuses[OUTLIER], f"{counted(len(episodes), 'episode')}."
    headline = _headline(counted(n_odd, "outlier"), digest, noun, how, remark * bool(episodes))
    if "p_value" in digest.first[0] and digest.statuses.total() <= FEW:  # normal is news too
        judged = [record for record in digest.first if record["status"] != NOT_JUDGED]
        curves = [_curves(sorted(judged, key=lambda record: -record["score"]))]
    else:
        close = [
            record
            for record in digest.unflagged
            if record["score"] is not None and is_close_call(record.get("p_value"), n_odd)
        ]
        curves = [_curves(digest.outliers, n_odd), _curves(close, heading="oddest unflagged")]
    return Summary(headline, [_episodes(episodes), *curves, _not_judged(digest)])


def fleet_summary(digest: Digest, noun: str, how: Sequence[str], ranking: Ranking) -> Summary:
    """Shared events, the series that need attention, their episodes, and then single periods."""
    n_odd, series, shared = digest.statuses[OUTLIER], ranking.series, ranking.shared
    needy = ranking.needy
    changed = sum(bool(record["episodes"]) for record in series)
    remark = f"{len(series):,} series."
    if changed:
        remark = f"{counted(len(ranking.episodes), 'episode')} in {changed:,} of {remark}"
    remark += f" {counted(len(shared), 'shared event')}." * bool(shared)
    shown = needy[:_MOST_SERIES]
    ranked = {
        "series": [record["series"] for record in shown],
        "episodes": [str(record["episodes"]) for record in shown],
        "outliers": [str(record["outliers"] - record["shared"]) for record in shown],
        "excess": [amount(record["excess"], "+") for record in shown],
        "largest episode": [record["reason"] for record in shown],
    }
    if not changed:
        del ranked["episodes"], ranked["largest episode"]
    events = {
        "shared event": [str(event.date) for event in shared[:_MOST_SHARED]],
        "reason": [event.reason for event in shared[:_MOST_SHARED]],
    }
    common = {event.date for event in shared}
    alone = [record for record in digest.outliers if record["date"] not in common]
    n_alone = n_odd - sum(record["shared"] for record in series)
    broken = [record for record in series if not record["judged"]]
    unjudged = {
        "series not judged": [record["series"] for record in broken[:MOST_NOT_JUDGED]],
        "reason": [record["reason"] for record in broken[:MOST_NOT_JUDGED]],
    }
    listings = [
        Listing(ranked, len(needy) - len(shown), "the episodes and the full result"),
        Listing(events, len(shared) - _MOST_SHARED, "the episodes"),
        _curves(alone[:_MOST_IN_A_FLEET], n_alone),
        Listing(unjudged, len(broken) - MOST_NOT_JUDGED),
    ]
    return Summary(_headline(counted(n_odd, "outlier"), digest, noun, how, remark), listings)


def cluster_summary(digest: Digest, noun: str, how: Sequence[str], clarity: str) -> Summary:
    shown = dict(sorted(digest.typical.items()))
    columns = {
        "cluster": [str(number) for number in shown],
        "size": [f"{digest.sizes[number]:,}" for number in shown],
    }
    if "name" in digest.first[0]:
        columns["name"] = [members[0]["name"] for members in shown.values()]
    columns["most typical"] = [", ".join(r["id"] for r in members) for members in shown.values()]
    headline = _headline(counted(len(digest.sizes), "cluster"), digest, noun, how, clarity)
    return Summary(
        headline, [Listing(columns, len(digest.sizes) - len(shown)), _not_judged(digest)]
    )


def _episodes(episodes: Sequence[Episode]) -> Listing:
    shown = episodes[:_MOST_EPISODES]
    columns = {"days": [str(e.days) for e in shown], "episode": [e.reason for e in shown]}
    return Listing(columns, len(episodes) - len(shown), "the episodes")


def _curves(records: list[Record], total: int = 0, heading: str = "id") -> Listing:
    def cells(name: str, form: str = "") -> list[str]:
        return ["" if r.get(name) is None else format(r[name], form) for r in records]

    columns = {heading: cells("id")}
    if any(cells("group")):
        columns["group"] = cells("group")
    partial = [" so far" * bool(record.get("partial")) for record in records]
    if any(partial) or (heading == "id" and set(cells("status")) != {OUTLIER}):
        columns["status"] = list(map(str.__add__, cells("status"), partial))
    columns["score"] = cells("score", ".4g")
    if any(cells("p_value")):
        columns["p-value"] = cells("p_value", ".2g")
    if any(record.get("filled") for record in records):
        columns["filled"] = cells("filled")
    if any(cells("reason")):
        columns["reason"] = cells("reason")
    return Listing(columns, total - len(records))


def _not_judged(digest: Digest) -> Listing:
    records = digest.not_judged
    columns = {NOT_JUDGED: [r["id"] for r in records], "reason": [r["reason"] for r in records]}
    return Listing(columns, digest.statuses[NOT_JUDGED] - len(records))
