# Made up and model-labelled, to try commands on. It is no benchmark.
train:
  - "[The shelf|1] gave way under the atlas because [it|1] was flimsy."
  - "[The shelf|1] gave way under the atlas because [it|2] was huge."
  - "[Ivo|1] lent Sam a coat because [he|1] had two."
  - "[Ivo|1] lent Sam a coat because [he|2] was shivering."
  - "[The gulls|1] followed the boats because [they|1] were hungry."
  - "[The gulls|1] followed the boats because [they|2] were full of fish."
dev:
  - "[The key|1] would not turn in the lock because [it|1] was bent."
  - "[The key|1] would not turn in the lock because [it|2] was jammed."
  - "[Tess|1] tutored Mina because [she|1] knew the subject well."
  - "[Tess|1] tutored Mina because [she|2] had failed twice."
  - "[The moths|1] ruined the rugs because [they|1] were left to breed."
  - "[The moths|1] ruined the rugs because [they|2] were made of wool."
  - "[The van|1] overtook the tractor because [it|1] was faster."
  - "[The van|1] overtook the tractor because [it|2] was crawling."
  - "[Karl|1] paid Ben because [he|1] had lost the bet."
  - "[Karl|1] paid Ben because [he|2] had won the bet."
