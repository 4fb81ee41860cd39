"""What every analysis does round its work: check the targets, gather notes, deliver the rows."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import IO, Any, TypeVar

import pyarrow as pa

from fdkit.findings import AnyFindings
from fdkit.io.options import Options
from fdkit.progress import Progress, progress
from fdkit.results.digest import Digest
from fdkit.results.result import Result
from fdkit.results.rows import Rows
from fdkit.results.summary import Summary
from fdkit.results.writing import FilePath, atomically, check_targets, format_of, row_writer

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Caller:
    """For a report: the command that repeats the run, and how it spells a note's keywords."""

    command: str = ""
    spell: Callable[[str], str] = str


caller: ContextVar[Caller] = ContextVar("caller")


def reading_options(arguments: Mapping[str, Any]) -> Options:
    """The keywords of `read_curves` among a function's arguments."""
    return Options.of(**{f.name: arguments[f.name] for f in fields(Options) if f.name in arguments})


@dataclass
class Run:
    """One call of the library. Its files get their names only when all are complete."""

    output: FilePath | IO[bytes] | None
    form: str | None
    report: FilePath | None
    episodes: FilePath | None
    progress: Progress
    warned: list[str]
    resources: ExitStack
    digest: Digest = field(default_factory=Digest)
    rows: Rows | None = None

    def deliver(self, batches: Iterable[Rows], in_blocks: bool = False) -> None:
        """Count and write the rows as they come. Those of blocks are kept only if not written."""
        kept = []
        with ExitStack() as stack:
            write = None
            if self.output is not None and self.output != os.devnull:
                form = format_of(self.output, self.form)
                write = stack.enter_context(row_writer(self._opened(self.output), form))
            for rows in batches:
                self.digest.add(rows)
                if write:
                    write(rows)
                if self.output is None or not in_blocks:
                    kept.append(rows)
        self.rows = pa.concat_tables(kept) if kept else None

    def write_episodes(self, rows: Rows) -> None:
        if self.episodes is not None:
            with row_writer(self._opened(self.episodes), format_of(self.episodes)) as write:
                write(rows)

    def result(
        self,
        kind: type[R],
        findings: AnyFindings | None,
        notes: Iterable[str],
        summary: Summary,
        **more: Any,
    ) -> R:
        """Write the report, and gather what was found."""
        notes = tuple(dict.fromkeys([*notes, *self.warned]))
        if findings is not None:
            origin = caller.get(Caller())
            spelt = tuple(map(origin.spell, notes))
            findings = replace(findings, notes=spelt, command=origin.command)
        counts = self.digest.statuses
        result = kind(
            notes=notes, counts=counts, findings=findings, summary=summary, _rows=self.rows, **more
        )
        if self.report is not None:
            with self.progress.stage("Drawing"):
                page = str(result.to_html())
            self._opened(self.report).write(page.encode(errors="replace"))
        return result

    def _opened(self, target: FilePath | IO[bytes]) -> IO[bytes]:
        if isinstance(target, str | os.PathLike):
            return self.resources.enter_context(atomically(Path(target)))
        return target


@contextmanager
def running(arguments: Mapping[str, Any]) -> Iterator[Run]:
    """A run with the targets among a function's `arguments`."""
    targets = {name: arguments.get(name) for name in ("output", "report", "episodes")}
    for name, form in ("output", arguments["format"]), ("episodes", None):
        if (target := targets[name]) is not None:
            format_of(target, form)
    check_targets(targets, [arguments.get(name) for name in ("source", "reference", "holidays")])
    with _warnings_as_notes() as warned, progress() as bars, ExitStack() as resources:
        yield Run(
            arguments["output"],
            arguments["format"],
            targets["report"],
            targets["episodes"],
            bars,
            warned,
            resources,
        )


@contextmanager
def _warnings_as_notes() -> Iterator[list[str]]:
    """The text of each distinct warning. If the work fails, they are warnings again."""
    notes: list[str] = []

    def note(message: Warning | str, *_: object, **__: object) -> None:
        if (text := " ".join(str(message).split())) not in notes:
            notes.append(text)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = note
            yield notes
    except Exception:
        for text in notes:
            warnings.warn(text, stacklevel=2)
        raise
