name: wsc
summary: Whether a pronoun refers to a noun phrase, in SuperGLUE's Winograd schemas.
inputs: [text, a, b]
kind: binary
labels: [{name: coreferent}]
splits: [train, dev]
columns: [balanced_accuracy, f1, accuracy]
sources:
  train:
    url: https://raw.githubusercontent.com/nyu-mll/jiant/789e1c0aafa03bf12342be176228e25152bc6a50/data/WSC/train.jsonl
    path: nyu-mll/jiant/data/WSC/train.jsonl
    checksum: sha256:0ffaa3fd8d21e58a0805962565d1619aa4819bc3d034255777f606f801ae5a42
  dev:
    url: https://raw.githubusercontent.com/nyu-mll/jiant/789e1c0aafa03bf12342be176228e25152bc6a50/data/WSC/val.jsonl
    path: nyu-mll/jiant/data/WSC/val.jsonl
    checksum: sha256:e5c685ea4bdc347354036a28176459f6feeb0b6870375ecfb3d6ddb1f0e28bef
published:
  - system: GPT-2 4-shot
    source: Yang et al. 2022, Table 2
    split: dev
    metrics: {accuracy: 0.37, precision: 0.37, recall: 1.0, f1: 0.54, balanced_accuracy: 0.5}
    caveat: It answered yes to every pair.
