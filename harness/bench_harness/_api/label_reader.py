"""Labels as people type them in a cell."""

import re
from typing import Any

from bench_harness._api.data import LabelSpace
from bench_harness._util.errors import UserError, unknown

_TRUTH = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False),
}


class LabelReader:
    """Reads cells as labels of one space, whatever their letter case and spacing."""

    def __init__(self, space: LabelSpace) -> None:
        self._space = space
        self._names = {self.key(word): x.name for x in space.labels for word in (x.phrase, *x.synonyms)}
        self._names |= {self.key(name): name for name in space.names}
        truths = {self.truth(name): name for name in space.names}
        if space.kind == "one-of" and len(space.names) == 2 and set(truths) == {True, False}:
            self._names |= {word: truths[truth] for word, truth in _TRUTH.items()}

    @staticmethod
    def key(cell: Any) -> str:
        """What is the same for all spellings of a label. Spreadsheets write 2 as 2.0."""
        text = " ".join(str(cell).split()).casefold()
        return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text

    @staticmethod
    def truth(cell: Any) -> bool | None:
        """Yes or no, if the cell says either."""
        return _TRUTH.get(str(cell).strip().casefold())

    @staticmethod
    def parts(cell: Any) -> list[str]:
        """The items of a list, which may be typed as `a, b`, `a; b`, `a|b` or `['a', 'b']`."""
        if isinstance(cell, list | tuple):
            return [str(item).strip() for item in cell]
        text = "" if cell is None else str(cell).strip()
        if text.startswith("[") and text.endswith("]"):
            return ["".join(item).strip() for item in re.findall(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""", text[1:-1])]
        return list(filter(None, map(str.strip, re.split(r"[,;|\n]", text))))

    def read(self, cell: Any, where: str) -> tuple[str, ...]:
        """The labels, in the space's order. An empty cell has none."""
        space, is_list = self._space, isinstance(cell, list | tuple)
        if cell is None or cell == "":
            return ()
        if space.kind == "text":
            return tuple(map(str, cell)) if is_list else (str(cell),)
        if not is_list and (name := self._one(cell)) is not None:
            return (name,)
        found = set()
        for part in self.parts(cell) if is_list or space.kind == "many-of" or str(cell)[:1] == "[" else [cell]:
            truth = self.truth(part) if space.kind == "binary" else None
            if (name := space.names[0] if truth else self._one(part)) is not None:
                found.add(name)
            elif truth is None and not (space.kind == "many-of" and self.key(part) == "none"):
                known = [*space.names, "yes", "no"] if space.kind == "binary" else space.names
                raise unknown("label", str(part), known, where=where)
        if space.exclusive and len(found) > 1:
            raise UserError(f"{where}: {len(found)} labels are given, where one is wanted.")
        return tuple(name for name in space.names if name in found)

    def _one(self, cell: Any) -> str | None:
        return str(cell) if cell in self._space.names else self._names.get(self.key(cell))
