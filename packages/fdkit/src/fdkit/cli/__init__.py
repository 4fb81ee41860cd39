"""The command line. Nothing here imports a numerical library until a command needs it."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from fdkit.cli.cluster import cluster
from fdkit.cli.detect import detect, monitor
from fdkit.cli.flags import as_flags
from fdkit.cli.methods import methods
from fdkit.cli.terminal import say
from fdkit.cli.threshold import threshold

USER_ERROR, INTERRUPTED = 2, 130


@click.group(
    commands=[detect, monitor, cluster, threshold, methods],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fdkit")
def commands() -> None:
    """Find the odd curves and the groups in functional data.

    \b
    fdkit detect curves.csv
    fdkit detect log.csv --period day --report days.html
    fdkit monitor log.csv --period day --fail-on-outlier
    fdkit cluster spectra.csv --derivative 2
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command. A user's mistake ends in a line or two and exit code 2."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if arguments is None:
        # Imports leave no garbage, yet collecting during them and at exit costs a quarter of a
        # small run's time.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        # A notebook leaves this behind, naming a backend that need not be installed here.
        os.environ.pop("MPLBACKEND", None)
        # Exit by an exception, so that unfinished files are removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(commands.main(words or ["--help"], "fdkit", standalone_mode=False, obj=words) or 0)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except click.ClickException as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except MemoryError:
        message = "There is not enough memory for these curves."
    except (ValueError, ImportError) as error:
        message = str(error)
    say(f"Error: {as_flags(' '.join(message.splitlines()), commands)}", err=True)
    sys.exit(USER_ERROR)
