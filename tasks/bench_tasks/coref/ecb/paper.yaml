name: ecb-paper
summary: The 17,832 pairs of Yang et al. 2022, labelled by gold chain.
inputs: [text, a, b]
kind: binary
labels: [{name: coreferent}]
splits: [dev]
fit: ecb/train
shots: ecb/train
columns: [accuracy, balanced_accuracy, precision, recall, f1]
hold_out_by: topic
# What the paper calls AUC is computed on hard labels, which makes it balanced accuracy.
published:
  - system: Multi-Pass Sieve
    source: Yang et al. 2022, Table 2
    split: dev
    metrics: {accuracy: 0.93, precision: 0.39, recall: 0.2, f1: 0.27, balanced_accuracy: 0.59}
    caveat: On 7,978 other pairs.
  - system: e2e-coref
    source: Yang et al. 2022, Table 2
    split: dev
    metrics: {accuracy: 0.95, precision: 0.62, recall: 0.46, f1: 0.53, balanced_accuracy: 0.72}
    caveat: SpanBERT-large trained on OntoNotes, on 12,550 other pairs.
  - system: Streamlining
    source: Yang et al. 2022, Table 2
    split: dev
    metrics: {accuracy: 0.93, precision: 0.87, recall: 0.19, f1: 0.31, balanced_accuracy: 0.59}
    caveat: On 4,263 other pairs.
  - system: GPT-2 4-shot
    source: Yang et al. 2022, Table 2
    split: dev
    metrics: {accuracy: 0.5, precision: 0.08, recall: 0.53, f1: 0.14, balanced_accuracy: 0.51}
    caveat: On the paper's labels, of which 300 are wrong.
  - system: GPT-Neo-125M 4-shot
    source: Yang et al. 2022, Table 2
    split: dev
    metrics: {accuracy: 0.38, precision: 0.08, recall: 0.68, f1: 0.15, balanced_accuracy: 0.52}
    caveat: On the paper's labels, of which 300 are wrong.
