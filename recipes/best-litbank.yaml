summary: Our best on litbank with gold mentions, which ranks the chains that each mention might join
task: litbank
model: entity-ranker
