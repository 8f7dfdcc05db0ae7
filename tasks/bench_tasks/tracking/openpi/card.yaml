# OpenPI is by Tandon et al. 2020, was labelled by crowd workers, and is under the MIT License.
name: openpi-open
summary: Every change of state that a WikiHow step causes, in the model's own words.
inputs: [context]
kind: structured
metrics: [openpi, valid]
columns: [exact_f1, bleu_f1, rouge_f1]
prompter: state-changes
model: nearest-step
sources:
  train-questions:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/train/id_question.jsonl
    path: allenai/openpi-dataset/data/gold/train/id_question.jsonl
    checksum: sha256:e03299c8c6890476cfd74ee253f14a08e6fc45639cc0bc544eb6d5338889fbc8
  train-answers:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/train/id_answers.jsonl
    path: allenai/openpi-dataset/data/gold/train/id_answers.jsonl
    checksum: sha256:8174e1c01b6428b1c941e2f9ae5bd7e0cbe870abfecf95ae58156279ba4689ca
  dev-questions:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/dev/id_question.jsonl
    path: allenai/openpi-dataset/data/gold/dev/id_question.jsonl
    checksum: sha256:3277cb18ecf520c2bac762a161c946063e4966cbc420bf85af833b32a424878a
  dev-answers:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/dev/id_answers.jsonl
    path: allenai/openpi-dataset/data/gold/dev/id_answers.jsonl
    checksum: sha256:5df1a3b7af256916a544b6d6aead51532f5e59023497cf4a0dafd05350c5990a
  test-questions:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/test/id_question.jsonl
    path: allenai/openpi-dataset/data/gold/test/id_question.jsonl
    checksum: sha256:732718f0cd5551175c624b04912910d819ab52340776f29149a1b59da132ab30
  test-answers:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/test/id_answers.jsonl
    path: allenai/openpi-dataset/data/gold/test/id_answers.jsonl
    checksum: sha256:f9e777b4df28f27b01e7f26af81945d2f35ac67799193760c1c45e053b69e14c
published:
  - system: GPT-2 medium, fine-tuned
    source: Tandon et al. 2020, released predictions, by the official evaluator
    metrics: {exact_f1: 0.0424, bleu_f1: 0.1607, rouge_f1: 0.3238}
    options: {metric.openpi.repeats: dropped}
  - system: GPT-2 medium, fine-tuned
    source: Tandon et al. 2020, released predictions, by the official evaluator
    split: dev
    metrics: {exact_f1: 0.0406, bleu_f1: 0.1694, rouge_f1: 0.3341}
    options: {metric.openpi.repeats: dropped}
  - system: GPT-2 medium, fine-tuned
    source: Tandon et al. 2020, repository, by the evaluator of 2020
    metrics: {exact_f1: 0.0428, bleu_f1: 0.1612, rouge_f1: 0.3244}
    options: {metric.openpi.repeats: kept}
