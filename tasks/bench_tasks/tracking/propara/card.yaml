# ProPara is by Dalvi et al. 2018, was labelled by crowd workers, and is under the Apache License 2.0.
name: propara
summary: Where each participant of a natural process is after every sentence, and when it is created or destroyed.
inputs: [topic, steps, participants]
kind: structured
metrics: [propara, valid]
columns: [precision, recall, f1]
prompter: state-grid
model: grid-tagger
sources:
  train-sentences:
    url: https://raw.githubusercontent.com/allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data/train/sentences.tsv
    path: allenai/aristo-leaderboard/propara/data/train/sentences.tsv
    checksum: sha256:e14ff5f915ced3c5cf068262050e8cd4b830e137129d452dd40b406fa6f03888
  train-answers:
    url: https://raw.githubusercontent.com/allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data/train/answers.tsv
    path: allenai/aristo-leaderboard/propara/data/train/answers.tsv
    checksum: sha256:2f2b014aa071583f9180cd8487c855438821abe1c9aae5474ac685854934e8cd
  train-topics:
    url: https://raw.githubusercontent.com/allenai/propara/51a3cccbedcbe5f92276f9925e0ce1e6ec4247bb/data/emnlp18/grids.v1.train.tsv
    path: allenai/propara/data/emnlp18/grids.v1.train.tsv
    checksum: sha256:7ed2c5e1fbb153888d20548f3f319b336b7bafe8d9fb828c8ccec230864c2f59
  dev-sentences:
    url: https://raw.githubusercontent.com/allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data/dev/sentences.tsv
    path: allenai/aristo-leaderboard/propara/data/dev/sentences.tsv
    checksum: sha256:088906d9f64ce15513350b6985d1e843282928ce1eb17737b205883d7a4cabb1
  dev-answers:
    url: https://raw.githubusercontent.com/allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data/dev/answers.tsv
    path: allenai/aristo-leaderboard/propara/data/dev/answers.tsv
    checksum: sha256:a496afe5bb2b81ad79b0da7a935f81d5d0a6b4cefc89d865ba09fece38a30217
  dev-topics:
    url: https://raw.githubusercontent.com/allenai/propara/51a3cccbedcbe5f92276f9925e0ce1e6ec4247bb/data/emnlp18/grids.v1.dev.tsv
    path: allenai/propara/data/emnlp18/grids.v1.dev.tsv
    checksum: sha256:af82a57198201053a08021a3a6f98e82064da9e41bbde116e0a2c2c046547147
  test-sentences:
    url: https://raw.githubusercontent.com/allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data/test/sentences.tsv
    path: allenai/aristo-leaderboard/propara/data/test/sentences.tsv
    checksum: sha256:87787ef5fa5d0c3825e428c55e2d3af246a0146a546e7883559f5a2c7f4377e3
  test-answers:
    url: https://raw.githubusercontent.com/allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data/test/answers.tsv
    path: allenai/aristo-leaderboard/propara/data/test/answers.tsv
    checksum: sha256:cf1a71f38ccad7609e54b1dcf5cbc6e342ea3d2513490c0c09883d5bd80625d6
  test-topics:
    url: https://raw.githubusercontent.com/allenai/propara/51a3cccbedcbe5f92276f9925e0ce1e6ec4247bb/data/emnlp18/grids.v1.test.tsv
    path: allenai/propara/data/emnlp18/grids.v1.test.tsv
    checksum: sha256:253ddf4757f0392a4f623f113e6116fb50469a67fd7575ade6cc50b1c7765917
published:
  - system: ProLocal
    source: Rajaby Faghihi and Kordjamshidi 2021, repository
    metrics: {precision: 0.774, recall: 0.229, f1: 0.353}
  - system: QRN
    source: Rajaby Faghihi and Kordjamshidi 2021, repository
    metrics: {precision: 0.555, recall: 0.313, f1: 0.4}
  - system: EntNet
    source: Rajaby Faghihi and Kordjamshidi 2021, repository
    metrics: {precision: 0.502, recall: 0.335, f1: 0.402}
  - system: ProGlobal
    source: Rajaby Faghihi and Kordjamshidi 2021, repository
    metrics: {precision: 0.467, recall: 0.524, f1: 0.494}
    caveat: Its released predictions score 51.9.
  - system: ProStruct
    source: Released predictions, by the official evaluator
    metrics: {precision: 0.743, recall: 0.43, f1: 0.545}
  - system: XPAD
    source: Rajaby Faghihi and Kordjamshidi 2021, repository
    metrics: {precision: 0.705, recall: 0.453, f1: 0.552}
  - system: KG-MRC
    source: Das et al., Table 2
    metrics: {precision: 0.645, recall: 0.507, f1: 0.568}
  - system: NCET
    source: Rajaby Faghihi and Kordjamshidi 2021, repository
    metrics: {precision: 0.671, recall: 0.585, f1: 0.625}
  - system: DynaPro
    source: Rajaby Faghihi and Kordjamshidi 2021, repository
    metrics: {precision: 0.752, recall: 0.58, f1: 0.655}
  - system: TSLM
    source: Rajaby Faghihi and Kordjamshidi 2021, repository
    metrics: {precision: 0.684, recall: 0.689, f1: 0.686}
  - system: KOALA
    source: Its authors' repository
    metrics: {f1: 0.704}
  - system: CGLI (Ma et al. 2022)
    source: Released predictions, by the official evaluator
    metrics: {precision: 0.749, recall: 0.7, f1: 0.724}
