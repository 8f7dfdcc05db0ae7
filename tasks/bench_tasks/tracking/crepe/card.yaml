# CREPE is by Zhang et al. 2023, was labelled by people, and is under the MIT License.
name: crepe
summary: Whether a step of a procedure makes an imagined event more, less or equally likely.
inputs: [goal, context, event]
kind: one-of
labels: [{name: equally likely}, {name: less likely}, {name: more likely}]
splits: [dev, test]
fit: dev  # There is no train split.
shots: dev
tune: ""  # So what is tuned on is held out from what is fitted on.
metrics: [macro-f1, accuracy, valid]
columns: [accuracy, macro_f1]
passages: [context]
prompter: template
sources:
  dev:
    url: https://raw.githubusercontent.com/zharry29/causal_reasoning_of_entities_and_events/90042cafd8d4d0da66be71762df64573d890fbd6/data_dev_v2.json
    path: zharry29/causal_reasoning_of_entities_and_events/data_dev_v2.json
    checksum: sha256:0f5f0b5a6ca3d10e1e8e8b03d03ed364190f9ec89b69776b15e1ada149fd96b1
  test:
    url: https://raw.githubusercontent.com/zharry29/causal_reasoning_of_entities_and_events/90042cafd8d4d0da66be71762df64573d890fbd6/data_test_v2.json
    path: zharry29/causal_reasoning_of_entities_and_events/data_test_v2.json
    checksum: sha256:3607d6d4ef7ae596716f234c355e9e4a17f2b67421d7038c30762b85c2bf243a
published:
  - system: T5
    source: Zhang et al. 2023, released predictions
    split: dev
    metrics: {macro_f1: 0.343}
    options: {task.states: hidden}
  - system: T5
    source: Zhang et al. 2023, released predictions
    metrics: {macro_f1: 0.336}
    options: {task.states: hidden}
  - system: text-davinci-003
    source: Zhang et al. 2023, repository
    split: dev
    metrics: {macro_f1: 0.424}
    options: {task.states: hidden}
  - system: text-davinci-003
    source: Zhang et al. 2023, repository
    metrics: {macro_f1: 0.423}
    options: {task.states: hidden}
  - system: Codex 3-shot
    source: Zhang et al. 2023, released predictions
    split: dev
    metrics: {macro_f1: 0.585}
    caveat: It saw all the steps and events of a procedure at once.
    options: {task.states: hidden}
  - system: Codex 3-shot
    source: Zhang et al. 2023, released predictions
    metrics: {macro_f1: 0.591}
    caveat: It saw all the steps and events of a procedure at once.
    options: {task.states: hidden}
  - system: Codex 3-shot, entity states first
    source: Zhang et al. 2023, released predictions
    split: dev
    metrics: {macro_f1: 0.667}
    caveat: It saw all the steps and events of a procedure at once.
    options: {task.states: hidden}
  - system: Codex 3-shot, entity states first
    source: Zhang et al. 2023, released predictions
    metrics: {macro_f1: 0.609}
    caveat: It saw all the steps and events of a procedure at once.
    options: {task.states: hidden}
  - system: Codex 3-shot, given gold entity states
    source: Zhang et al. 2023, released predictions
    split: dev
    metrics: {macro_f1: 0.715}
    caveat: It saw all the steps and events of a procedure at once.
    options: {task.states: gold}
  - system: Codex 3-shot, given gold entity states
    source: Zhang et al. 2023, released predictions
    metrics: {macro_f1: 0.722}
    caveat: It saw all the steps and events of a procedure at once.
    options: {task.states: gold}
  - system: A second annotator
    source: Zhang et al. 2023, released predictions
    split: dev
    metrics: {macro_f1: 0.868}
    caveat: The evaluator reads its 16 blanks as more likely.
    options: {task.states: hidden}
