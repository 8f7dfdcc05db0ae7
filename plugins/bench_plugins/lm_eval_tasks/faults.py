"""A task file is a program. Whatever it raises is reported as its fault, with its name."""

from collections.abc import Iterator
from contextlib import contextmanager

from bench_harness import UserError


@contextmanager
def reported(name: str, doing: str) -> Iterator[None]:
    """Turn any error into a message that says what lm-eval was doing for this task."""
    try:
        yield
    except UserError:
        raise
    except ImportError as error:
        raise UserError(f"lm-eval:{name} needs a package that is not installed: {error}") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:500]
        raise UserError(f"lm-eval:{name} failed in {doing}: {type(error).__name__}: {cause}") from error
