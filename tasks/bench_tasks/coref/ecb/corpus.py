"""Reading ECB+'s CAT XML files, from the archive or from a folder."""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from bench_harness import UserError
from bench_tasks.coref.pairs import Markable

DEV_TOPICS = (2, 5, 12, 18, 21, 23, 34, 35)
DOCUMENTS = {"train": 575, "dev": 197, "test": 210}
_FILE = re.compile(r"(\d+)_(\d+)(ecb|ecbplus)\.xml")
_KINDS = {"HUMAN": "human", "NON": "non-human", "LOC": "location", "TIME": "time", "ACTION": "event", "NEG": "event"}


@dataclass(frozen=True, kw_only=True)
class Article:
    name: str
    topic: str
    tokens: list[str]
    sentences: list[int]
    markables: list[Markable]


def split_of(topic: int) -> str:
    return "test" if topic >= 36 else "dev" if topic in DEV_TOPICS else "train"


def read_articles(location: Path, split: str) -> Iterator[Article]:
    """The documents of a split, found by file name at any depth, in order of topic and number."""
    if location.is_dir():
        paths = [path.relative_to(location).as_posix() for path in location.rglob("*.xml")]
        yield from _read(paths, lambda path: (location / path).read_bytes(), location, split)
    else:
        with zipfile.ZipFile(location) as archive:
            yield from _read(archive.namelist(), archive.read, location, split)


def _read(paths: list[str], content: Callable[[str], bytes], location: Path, split: str) -> Iterator[Article]:
    found = {}
    for path in paths:
        match = _FILE.fullmatch(PurePosixPath(path).name)
        if match and "__MACOSX" not in path and split_of(int(match[1])) == split:
            found[int(match[1]), match[3], int(match[2])] = path
    for (topic, _, _), path in sorted(found.items()):
        try:
            yield _parse(fromstring(content(path)), PurePosixPath(path).stem, str(topic))
        except (ParseError, ValueError, KeyError) as error:
            raise UserError(f"{location / path} is damaged: {error}. Replace it with the original.") from error


def _parse(root: Element, name: str, topic: str) -> Article:
    tokens = root.findall("token")
    position = {token.attrib["t_id"]: i for i, token in enumerate(tokens)}
    chains = {
        source.attrib["m_id"]: relation.get("note") or f"relation {relation.attrib['r_id']}"
        for relation in root.iterfind("Relations/*")
        for source in relation.iterfind("source")
    }
    markables = []
    for element in root.iterfind("Markables/*"):
        # A discontinuous mention spans its gaps. A markable without anchors is the record of an instance.
        if anchors := [position[anchor.attrib["t_id"]] for anchor in element.iterfind("token_anchor")]:
            key, kind = element.attrib["m_id"], _KINDS.get(element.tag.partition("_")[0], "other")
            chain = chains.get(key, f"singleton {key}")
            markables.append(Markable(id=key, first=min(anchors), last=max(anchors), chain=chain, kind=kind))
    return Article(
        name=name,
        topic=topic,
        tokens=[token.text or "" for token in tokens],
        sentences=[int(token.attrib["sentence"]) for token in tokens],
        markables=markables,
    )
