summary: Our best on ecb-cross-events, which is small networks on each pair's likenesses, with average linkage
task: ecb-cross-events
model: mention-linker
