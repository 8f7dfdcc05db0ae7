name: ecb-cross-events
summary: Which event mentions, in a set of ECB+ news articles, are of the same event.
inputs: [documents]
kind: structured
hold_out_by: topic
published:
  - system: Same head lemma
    source: Barhom et al. 2019
    metrics: {conll_f1: 0.765}
    caveat: As later summaries quote it.
    options: &usual {task.scope: subtopic, metric.clusters.singletons: true, metric.clusters.match: exact}
  - system: Joint model
    source: Barhom et al. 2019
    metrics: {conll_f1: 0.795}
    caveat: &quoted As Min et al. 2024 quote it.
    options: *usual
  - system: Cattan et al.
    source: Cattan et al. 2021
    metrics: {conll_f1: 0.81}
    caveat: *quoted
    options: *usual
  - system: CDLM
    source: Caciularu et al. 2021
    metrics: {conll_f1: 0.856}
    caveat: *quoted
    options: *usual
  - system: Lemma heuristic
    source: Ahmed et al. 2023
    metrics: {conll_f1: 0.764}
    caveat: &notebook From the authors' notebook.
    options: *usual
  - system: Lemma heuristic with RoBERTa
    source: Ahmed et al. 2023
    metrics: {conll_f1: 0.803}
    caveat: *notebook
    options: *usual
  - system: Lemma heuristic with Longformer
    source: Ahmed et al. 2023
    metrics: {conll_f1: 0.817}
    caveat: *notebook
    options: *usual
  - system: GPT-4 summaries with RoBERTa
    source: Min et al. 2024, Table 2
    metrics: {conll_f1: 0.867}
    options: *usual
  - system: Cattan et al.
    source: Cattan et al. 2021
    metrics: {conll_f1: 0.711}
    caveat: *quoted
    options: &no_singletons {task.scope: subtopic, metric.clusters.singletons: false, metric.clusters.match: exact}
  - system: GPT-4 summaries with RoBERTa
    source: Min et al. 2024, Table 13
    metrics: {conll_f1: 0.799}
    options: *no_singletons
  - system: GPT-4 Turbo, few-shot
    source: Min et al. 2024, Table 2
    metrics: {conll_f1: 0.768, b_cubed_f1: 0.772}
    options: {task.scope: topic, metric.clusters.singletons: true, metric.clusters.match: exact}
  - system: Held et al.
    source: Held et al. 2021
    metrics: {conll_f1: 0.857}
    caveat: *quoted
    options: {task.scope: corpus, metric.clusters.singletons: true, metric.clusters.match: exact}
