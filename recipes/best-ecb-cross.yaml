summary: Our best on ecb-cross, which is small networks on each pair's likenesses, with average linkage
task: ecb-cross
model: mention-linker
