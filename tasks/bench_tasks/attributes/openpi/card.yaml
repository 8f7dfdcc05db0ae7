name: openpi
summary: Which of 41 attributes of an entity a step of a WikiHow article changes.
inputs: [context, entity]
kind: many-of
# `frequency` is the paper's count in train (Table 6), and `type` its semantic cluster (Table 8).
# The descriptions are model-written.
labels:
  - name: location
    synonyms: [position, placement]
    description: where it is, or the place it has been moved to
    tags: {frequency: 4505, type: spatial}
  - name: temperature
    description: how hot or cold it is
    tags: {frequency: 1184, type: sensory perception}
  - name: cleanness
    synonyms: [clarity]
    description: how clean or dirty it is
    tags: {frequency: 1255, type: entity-specific}
  - name: weight
    description: how heavy or light it is
    tags: {frequency: 1073, type: sensory perception}
  - name: volume
    description: how much space it takes up, or how much is in it
    tags: {frequency: 676, type: spatial}
  - name: composition
    description: what it is made of, or what is mixed into it
    tags: {frequency: 662, type: entity-specific}
  - name: wetness
    synonyms: [dryness, moisture]
    description: how wet or dry it is
    tags: {frequency: 1211, type: entity-specific}
  - name: fullness
    synonyms: [emptiness, container]
    description: whether it is full or empty
    tags: {frequency: 694, type: entity-specific}
  - name: texture
    description: how its surface feels, rough or smooth
    tags: {frequency: 515, type: material}
  - name: shape
    synonyms: [form]
    description: its form, as when it is cut, folded or bent
    tags: {frequency: 538, type: spatial}
  - name: knowledge
    description: what is known, learned or understood
    tags: {frequency: 409, type: behavioral}
  - name: orientation
    description: which way it faces or is turned
    tags: {frequency: 330, type: spatial}
  - name: color
    description: what color it has
    tags: {frequency: 292, type: sensory perception}
  - name: size
    description: how big or small it is
    tags: {frequency: 264, type: spatial}
  - name: organization
    description: how tidy, sorted or arranged it is
    tags: {frequency: 242, type: spatial}
  - name: availability
    description: whether it is at hand and ready for use
    tags: {frequency: 195, type: temporal}
  - name: power
    description: whether it is switched on or off
    tags: {frequency: 245}
  - name: ownership
    description: who owns it, as when it is bought or given
    tags: {frequency: 212, type: entity-specific}
  - name: step
    description: which stage of a process has been reached
    tags: {frequency: 171}
  - name: taste
    description: its flavor, as when it is seasoned or sweetened
    tags: {frequency: 145, type: sensory perception}
  - name: speed
    description: how fast or slowly it moves
    tags: {frequency: 151, type: behavioral}
  - name: pressure
    description: how hard it is pressed or squeezed
    tags: {frequency: 148, type: material}
  - name: length
    description: how long or short it is
    tags: {frequency: 122, type: spatial}
  - name: electric conductivity
    description: whether electricity flows through it
    tags: {frequency: 121, type: material}
  - name: motion
    synonyms: [movement]
    description: whether it is moving or still
    tags: {frequency: 242, type: behavioral}
  - name: smell
    synonyms: [odor]
    description: its scent, fresh or foul
    tags: {frequency: 120, type: sensory perception}
  - name: thickness
    description: how thick or thin it is
    tags: {frequency: 64, type: material}
  - name: hardness
    description: how hard or firm it is
    tags: {frequency: 63, type: material}
  - name: strength
    description: how strong or weak it is
    tags: {frequency: 64, type: material}
  - name: sound
    description: how loud or quiet it is
    tags: {frequency: 68, type: sensory perception}
  - name: brightness
    description: how bright or dark it is
    tags: {frequency: 65, type: sensory perception}
  - name: stability
    description: how steady or secure it is
    tags: {frequency: 54, type: behavioral}
  - name: openness
    description: whether it is open or closed
    tags: {frequency: 55, type: entity-specific}
  - name: cost
    description: how much money it costs
    tags: {frequency: 53, type: entity-specific}
  - name: skill
    description: how well someone can do something
    tags: {frequency: 62, type: behavioral}
  - name: distance
    description: how near or far it is
    tags: {frequency: 53, type: spatial}
  - name: coverage
    description: whether it is covered or uncovered
    tags: {frequency: 54, type: entity-specific}
  - name: focus
    description: what attention is directed at
    tags: {frequency: 53, type: entity-specific}
  - name: appearance
    description: how it looks
    tags: {frequency: 44, type: sensory perception}
  - name: amount
    description: how much of it there is
    tags: {frequency: 40, type: quantifier}
  - name: complexity
    description: how simple or complicated it is
    tags: {frequency: 44, type: behavioral}
options:
  logreg: {decision.threshold: tune}
  zero: {decision.threshold: tune}
error_kinds: [false negative, wrong context, wrong entity, no prediction]  # Spiliopoulou et al.'s Table 4
sources:
  train-answers:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/train/id_answers.jsonl
    path: allenai/openpi-dataset/data/gold/train/id_answers.jsonl
    checksum: sha256:8174e1c01b6428b1c941e2f9ae5bd7e0cbe870abfecf95ae58156279ba4689ca
  train-questions:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/train/id_question.jsonl
    path: allenai/openpi-dataset/data/gold/train/id_question.jsonl
    checksum: sha256:e03299c8c6890476cfd74ee253f14a08e6fc45639cc0bc544eb6d5338889fbc8
  train-metadata:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold/train/id_question_metadata.jsonl
    path: allenai/openpi-dataset/data/gold/train/id_question_metadata.jsonl
    checksum: sha256:ee2134850a77bb0f2b55b1703970542b7e9af4016028015a48d248d9b91caa19
  dev:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold-v1.1/dev.jsonl
    path: allenai/openpi-dataset/data/gold-v1.1/dev.jsonl
    checksum: sha256:64b33da0f60dd2270bb93dc75c52b7d0ca39c8a735aba17efe9c74a4a5a87b17
  test:
    url: https://raw.githubusercontent.com/allenai/openpi-dataset/90acda8957e232decad40c41d86af79800bdd68e/data/gold-v1.1/test.jsonl
    path: allenai/openpi-dataset/data/gold-v1.1/test.jsonl
    checksum: sha256:3be3b4b4be0d11b84857c5b71cc08b8b9ca9e996eeabed5f0322f8666bf77336
published:
  - system: RoBERTa-large single-attr untrained
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.031, recall: 0.633, f1: 0.059}
  - system: GPT-3 Babbage single-attr 10-shot
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.037, recall: 0.824, f1: 0.071}
  - system: GPT-3 DaVinci all-attr 10-shot
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.376, recall: 0.245, f1: 0.297}
  - system: GPT-2 of OpenPI
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.498, recall: 0.118, f1: 0.191}
    caveat: Its released outputs score F1 23.3 here.
  - system: RoBERTa-large zero
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.651, recall: 0.401, f1: 0.496}
  - system: RoBERTa-base single-attr
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.403, recall: 0.551, f1: 0.466}
  - system: T5-base single-attr
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.346, recall: 0.533, f1: 0.42}
  - system: T5-base all-attr
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.475, recall: 0.56, f1: 0.514}
  - system: T5-base k-attr
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.528, recall: 0.5, f1: 0.514}
    caveat: k=10, which was the best k on test.
