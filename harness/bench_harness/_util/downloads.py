"""Data files: found in the data folder or downloaded, and checked either way."""

import hashlib
import os
from pathlib import Path

from bench_harness._util.errors import UserError, log
from bench_harness._util.folders import cache_dir, data_dir
from bench_harness._util.progress import progress
from bench_harness._util.yaml import Record


class Source(Record):
    url: str
    path: str
    """Where the file lies under the data folder."""
    checksum: str
    """`sha256:HEX`, or `git:HEX` for a git blob id."""

    @property
    def places(self) -> list[Path]:
        """Where the file may be. A download goes to the last: the cache, if the data folder is read-only."""
        folder = data_dir()
        writable = not folder.exists() or os.access(folder, os.W_OK)
        return [folder / self.path] if writable else [folder / self.path, cache_dir() / "data" / self.path]

    def fetch(self) -> Path:
        path = next(filter(Path.exists, self.places), self.places[-1])
        if not path.exists():
            self._download(path)
        elif not self._is_intact(path):
            raise UserError(
                f"{path} is damaged: its checksum is wrong. "
                f"Delete it to download it again, or replace it from {self.url}"
            )
        return path

    def _is_intact(self, path: Path) -> bool:
        method, _, expected = self.checksum.partition(":")
        start = hashlib.sha1(b"blob %d\0" % path.stat().st_size) if method == "git" else hashlib.new(method)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: start).hexdigest() == expected

    def _download(self, path: Path) -> None:
        import pooch

        log.info("downloading %s", self.url)
        partial = path.with_name(f".{path.name}.{os.getpid()}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with progress(path.name) as bar:
                pooch.HTTPDownloader(progressbar=bar, timeout=30)(self.url, str(partial), None)
            if not self._is_intact(partial):
                raise OSError("what arrived has the wrong checksum")
            partial.replace(path)
        except OSError as error:  # The errors of `requests` are OSErrors too.
            cause = error.strerror or (str(error) if len(str(error)) < 80 else type(error).__name__)
            raise UserError(
                f"could not download {self.url} ({cause}). Fetch it yourself and save it as {path}, "
                "or set BENCH_DATA_DIR to a folder that has it. --sample needs no download."
            ) from error
        finally:
            if partial.exists():
                partial.unlink()
