"""`bench export-clusters`, which this plugin adds."""

from pathlib import Path

import click

import bench_harness as bench


@click.command("export-clusters")
@click.argument("run")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--gold", is_flag=True, help="Write the gold chains instead, as the key for another scorer.")
@click.option("--force", is_flag=True, help="Replace FILE if it is there.")
def export_clusters(run: str, file: Path, gold: bool, force: bool) -> None:
    """Write the chains of a coreference run to a file.

    The suffix picks the format: .conll, .conllu, .jsonl or .csv. For example: bench export-clusters 3fa9 response.conll
    """
    from bench_tasks.coref.exporting import write_clusters

    if file.exists() and not force:
        raise bench.UserError(f"{file} is there already. Name another file, or add --force to replace it.")
    stored = bench.load_run(run)
    first = stored.examples[0]
    has_chains = "documents" in first.inputs and "chains" in (first.structure or {"chains": []})
    if not has_chains and not isinstance(first.inputs.get("a"), bench.Mention):
        raise bench.UserError(f"the run {stored.id} is of {stored.record.task}, which is not a coreference task.")
    if gold and not stored.record.labelled:
        raise bench.UserError(f"the run {stored.id} is of documents that have no gold chains.")
    predictions = stored.predictions
    if gold:
        predictions = [bench.Prediction(id=x.id, labels=x.labels, structure=x.structure) for x in stored.examples]
    write_clusters(file, stored.examples, predictions)
    bench.log.info("wrote %s", file)
