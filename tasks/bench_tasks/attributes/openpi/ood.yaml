name: openpi-ood
summary: OpenPI on 42 attributes that are never trained on, tuned on or shown in shots.
inputs: [context, entity]
kind: many-of
splits: [dev, test]
fit: openpi/train
tune: openpi/dev
shots: openpi/train
# `twin` is the paper's most similar in-domain attribute (Table 7), and `type` its semantic cluster (Table 8).
# The descriptions are model-written.
error_kinds: [false negative, wrong context, wrong entity, no prediction]  # Spiliopoulou et al.'s Table 4
labels:
  - name: flexibility
    description: how easily it bends or stretches
    tags: {type: material, twin: stability}
  - name: viability
    description: whether it can survive or still work
    tags: {type: behavioral}
  - name: height
    description: how high or low it is, as when it is raised or lowered
    tags: {type: spatial, twin: length}
  - name: pose
    description: how a body or limb is held
    tags: {type: spatial}
  - name: tension
    description: how taut or relaxed it is
    tags: {type: material, twin: pressure}
  - name: magnitude
    description: how great or small it is
    tags: {type: quantifier}
  - name: direction
    description: which way it points or goes
    tags: {type: spatial, twin: orientation}
  - name: activity
    description: whether it is active or at rest
    tags: {type: behavioral, twin: motion}
  - name: area
    description: how much surface it covers
    tags: {type: spatial, twin: shape}
  - name: visibility
    description: whether it can be seen or is hidden
    tags: {type: sensory perception}
  - name: quantity
    description: how many or how much of it there is
    tags: {type: quantifier, twin: amount}
  - name: density
    description: how dense or compact it is
    tags: {type: material}
  - name: wholeness
    description: whether it is whole or cut into pieces
    tags: {type: entity-specific}
  - name: angle
    description: how it is tilted or bent
    tags: {type: spatial, twin: orientation}
  - name: contents
    description: what is inside it, as when it is filled or emptied
    tags: {type: entity-specific, twin: composition}
  - name: hydration
    description: how much water it has taken in, as by drinking or soaking
    tags: {type: entity-specific, twin: wetness}
  - name: safety
    description: whether it is safe or in danger
    tags: {type: behavioral, twin: speed}
  - name: exposure
    description: whether it is exposed or protected
    tags: {type: behavioral}
  - name: spacial relation
    description: where it is relative to other things
    tags: {type: spatial}
  - name: tightness
    description: how tight or loose it is
    tags: {type: material, twin: pressure}
  - name: balance
    description: whether it is balanced or unsteady
    tags: {type: behavioral, twin: weight}
  - name: posture
    description: whether a body is upright, sitting or lying
    tags: {type: spatial}
  - name: age
    description: how old or new it is
    tags: {type: temporal}
  - name: time
    description: how much time has passed
    tags: {type: temporal}
  - name: familiarity
    description: how familiar or well known it is
    tags: {type: behavioral}
  - name: usage
    description: whether it is used or unused
    tags: {type: entity-specific}
  - name: consistency
    description: how runny, thick or smooth a mixture is
    tags: {type: behavioral, twin: stability}
  - name: thermal conductivity
    description: how heat passes through it
    tags: {type: material, twin: electric conductivity}
  - name: material
    description: what substance it is made of
    tags: {type: material}
  - name: capacity
    description: how much it can hold or do
    tags: {type: entity-specific, twin: amount}
  - name: granularity
    description: how fine or coarse its pieces are
    tags: {type: material, twin: composition}
  - name: intensity
    description: how intense or mild it is
    tags: {type: quantifier, twin: brightness}
  - name: existence
    description: whether it exists, as when it is made or removed
    tags: {type: temporal}
  - name: resistance
    description: how much it resists a force
    tags: {type: behavioral}
  - name: width
    description: how wide or narrow it is
    tags: {type: spatial, twin: length}
  - name: life
    description: whether it is alive or dead
    tags: {type: temporal}
  - name: consumption
    description: whether it has been eaten, drunk or used up
    tags: {type: entity-specific}
  - name: documentation
    description: whether it is written down or recorded
    tags: {type: entity-specific}
  - name: softness
    description: how soft or tender it is
    tags: {type: material, twin: hardness}
  - name: pain
    description: how much it hurts
    tags: {type: entity-specific}
  - name: emotional state
    synonyms: [feeling, emotion]
    description: how someone feels, such as calm, happy or worried
    tags: {type: entity-specific}
  - name: tenseness
    description: how tense or relaxed muscles are
    tags: {type: material, twin: pressure}
published:
  - system: RoBERTa-large single-attr untrained
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.024, recall: 0.688, f1: 0.046}
  - system: GPT-3 DaVinci all-attr 10-shot
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.283, recall: 0.129, f1: 0.177}
  - system: RoBERTa-base single-attr
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.213, recall: 0.262, f1: 0.235}
  - system: T5-base single-attr
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.159, recall: 0.215, f1: 0.182}
  - system: T5-base all-attr
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.25, recall: 0.012, f1: 0.022}
  - system: T5-base k-attr
    source: Spiliopoulou et al. 2022, Table 2
    metrics: {precision: 0.168, recall: 0.227, f1: 0.193}
    caveat: k=1, which was the best k on test; 15.2 at k=10.
