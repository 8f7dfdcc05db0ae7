summary: Our best on ecb, which is a frozen RoBERTa-base's attention with the sieve's features
task: ecb
model: pair-features
