"""The command line. A command parses, calls the library and renders; what is heavy it imports when it runs."""

import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from bench_harness._util.errors import UserError, log
from bench_harness._util.text import printable
from bench_harness.cli import analysing, browsing, running
from bench_harness.cli.flags import common


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="bench-harness", prog_name="bench")
@common
def bench() -> None:
    """Measure what language models know about entities and events.

    Start with `bench run openpi --prompter k-attr --sample`, then `bench leaderboard openpi`.
    """


for command in (*running.COMMANDS, *analysing.COMMANDS, *browsing.COMMANDS):
    bench.add_command(command)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        if os.environ.get("RANK", "0") == "0":
            print(prefix + printable(self.format(record)), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    try:
        sys.exit(bench.main(arguments, prog_name="bench", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _stop("interrupted. Answers so far are cached, so the same command goes on from there.", 130)
    except Exception as error:
        if log.level == logging.DEBUG:
            raise
        if isinstance(error, UserError):
            _stop(f"error: {error}", 2)
        if isinstance(error, OSError):
            _stop(f"error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.", 2)
        _stop(f"unexpected {type(error).__name__}: {error}\nAdd --debug for the traceback.", 1)


def _stop(message: str, code: int) -> NoReturn:
    print(printable(message), file=sys.stderr)
    sys.exit(code)
