"""Systems that learn to cluster whole documents from features.

`linker` is `mention-linker`, and `likeness` computes its features. `ranker` is `entity-ranker`: `narrative` describes
its mentions, with help from `phrases` and `quotations`, and `chain_features` describes the chains that they may join.
Both systems share `base`, `embedding`, `network` and `arrays`.
"""
