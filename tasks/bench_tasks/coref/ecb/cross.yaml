name: ecb-cross
summary: Which entity mentions, in a set of ECB+ news articles, are of the same entity.
inputs: [documents]
kind: structured
hold_out_by: topic
published:
  - system: Same head lemma
    source: Barhom et al. 2019
    metrics: {conll_f1: 0.674}
    caveat: As later summaries quote it.
    options: &usual {task.scope: subtopic, metric.clusters.singletons: true, metric.clusters.match: exact}
  - system: Joint model
    source: Barhom et al. 2019
    metrics: {conll_f1: 0.712}
    caveat: As a later summary quotes it.
    options: *usual
