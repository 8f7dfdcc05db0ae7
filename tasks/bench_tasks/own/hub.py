"""Hugging Face datasets as tables."""

from pathlib import Path
from typing import Any

from bench_harness import Table, UserError, import_extra, log
from bench_tasks.own.card import OwnCard
from bench_tasks.own.files import SPLITS


def read_dataset(own: OwnCard, folder: Path) -> dict[str, Table]:
    """Each usual split. A dataset with only one is split as a single file is."""
    datasets, name = import_extra("datasets", extra="datasets"), str(own.data).removeprefix("hf:")
    try:
        loaded = datasets.load_dataset(str(folder / name) if (folder / name).is_dir() else name, own.subset)
    except Exception as error:  # Its errors share no base class.
        raise UserError(f"cannot load the dataset {name}: {str(error).strip().splitlines()[0]}") from error
    tables = {}
    for split, dataset in loaded.items():
        classes = {key: getattr(getattr(x, "feature", x), "names", None) for key, x in dataset.features.items()}
        rows = ({key: _named(value, classes[key]) for key, value in row.items()} for row in dataset)
        table = Table.of(f"{name} {split}", enumerate(rows, 1))
        label = table.column(own.label)
        if split not in SPLITS or all(row.values[label] in (None, "") for row in table.rows):
            log.info("the split '%s' is left out: it has no labels, or is none of train, validation and test", split)
        else:
            tables[SPLITS[split]] = table
    if not tables:
        raise UserError(f"the dataset {name} has no labelled train, validation or test split.")
    return {"": tables["train"]} if list(tables) == ["train"] else tables


def _named(value: Any, names: list[str] | None) -> Any:
    """Class numbers as their names. A hidden label is -1."""
    if names is None or value is None:
        return value
    return [_named(item, names) for item in value] if isinstance(value, list) else names[value] if value >= 0 else None
