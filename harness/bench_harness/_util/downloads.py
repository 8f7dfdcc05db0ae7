"""Data files: found in the data folder or downloaded, and checked either way."""

import hashlib
import os
from pathlib import Path

from bench_harness._util.errors import UserError, log
from bench_harness._util.folders import cache_dir, data_dir
from bench_harness._util.progress import progress
from bench_harness._util.yaml import Record


class Source(Record):
    """A data file: where it is published, where it is kept, and how to tell that it is whole."""

    url: str
    path: str
    """Where the file lies under the data folder."""
    checksum: str
    """`sha256:HEX`, or `git:HEX` for a git blob id."""

    @property
    def places(self) -> list[Path]:
        """Where the file may be. A download goes to the last: the cache, if the data folder is read-only."""
        folder = data_dir()
        if not folder.exists() or os.access(folder, os.W_OK):
            return [folder / self.path]
        return [folder / self.path, cache_dir() / "data" / self.path]

    def fetch(self) -> Path:
        """The path of the file, which is downloaded if it is not there, and checked either way."""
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
        pooch.get_logger().setLevel("WARNING")
        try:
            with progress(path.name) as bar:
                downloader = pooch.HTTPDownloader(progressbar=bar, timeout=30)
                # pooch knows no git blob ids, so the check is ours.
                pooch.retrieve(self.url, known_hash=None, fname=path.name, path=path.parent, downloader=downloader)
        except OSError as error:  # The errors of `requests` are OSErrors too.
            cause = error.strerror or str(error)
            raise self._failure(path, cause if len(cause) < 80 else type(error).__name__) from error
        if not self._is_intact(path):
            path.unlink()
            raise self._failure(path, "what arrived has the wrong checksum")

    def _failure(self, path: Path, cause: str) -> UserError:
        return UserError(
            f"could not download {self.url} ({cause}). Fetch it yourself and save it as {path}, "
            "or set BENCH_DATA_DIR to a folder that has it. --sample needs no download."
        )
