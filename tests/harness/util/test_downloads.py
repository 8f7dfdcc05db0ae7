import hashlib
import subprocess
from pathlib import Path

import pytest

from bench_harness import Source, UserError

CONTENT = b"made-up data\n"
SHA256 = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


def test_a_file_is_downloaded_once(serve):
    requests = []
    url = serve(lambda request, _: requests.append(request.path) or (200, CONTENT, {}))
    source = Source(url=f"{url}/a.txt", path="owner/a.txt", checksum=SHA256)
    assert source.fetch().read_bytes() == source.fetch().read_bytes() == CONTENT
    assert requests == ["/a.txt"]


@pytest.mark.parametrize(
    "reply", [(404, b"", {}), (200, b"something else", {}), (200, b"made", {"Content-Length": 13})]
)
def test_a_failed_download_gives_the_url_and_the_place(serve, reply):
    source = Source(url=serve(lambda *_: reply), path="a.txt", checksum=SHA256)
    with pytest.raises(UserError) as caught:
        source.fetch()
    assert source.url in str(caught.value) and str(Path("data/a.txt").resolve()) in str(caught.value)
    assert list(Path("data").iterdir()) == []


def test_a_damaged_file_is_named_and_git_blob_ids_work():
    Path("data").mkdir()
    Path("data/a.txt").write_bytes(CONTENT)
    blob = subprocess.run(["git", "hash-object", "data/a.txt"], capture_output=True, text=True, check=True).stdout
    source = Source(url="unused", path="a.txt", checksum=f"git:{blob.strip()}")
    assert source.fetch().read_bytes() == CONTENT
    Path("data/a.txt").write_bytes(CONTENT[:-1])
    with pytest.raises(UserError, match=r"a\.txt is damaged"):
        source.fetch()
