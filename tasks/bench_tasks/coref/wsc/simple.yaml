# Made up and model-labelled: five pairs that corefer, and five that do not.
train:
  - "[Nora|1] lost a glove, so [she|1] went back for it."
  - "[The dog|1] barked until [it|1] was fed."
  - "[My neighbours|1] are away, and [they|1] left me a key."
  - "I phoned [Mr Patel|1] and asked [him|1] to come."
  - "[The Seine|1] is high today, and [the river|1] is still rising."
  - "[Felix|1] cut the cake and handed [it|2] round."
  - "[The bus|1] was late, so Ada said [she|2] would walk."
  - "[The children|1] found a coin and spent [it|2] at once."
  - "[Rosa|1] waved to her brother, but [he|2] did not look up."
  - "[The kitchen|1] was cold, and so was [the garden|2]."
