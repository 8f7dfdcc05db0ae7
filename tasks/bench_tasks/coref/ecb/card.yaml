name: ecb
summary: Whether two entity mentions, at most a sentence apart in an ECB+ news article, corefer.
inputs: [text, a, b]
kind: binary
labels: [{name: coreferent}]
hold_out_by: topic
options:
  logreg: {decision.threshold: tune}
  streamline: {decision.threshold: tune}
  e2e-coref: {decision.threshold: tune}
  pair-features: {decision.threshold: tune}
sources:
  corpus:
    url: https://raw.githubusercontent.com/cltl/ecbPlus/3aa071e12fd08fc0705b16bb1841e7a9c5c22420/ECB%2B_LREC2014/ECB%2B.zip
    path: cltl/ecbPlus/ECB+_LREC2014/ECB+.zip
    checksum: git:ae1578e6feb9ab465f74905794666c3368f3e813
  sentences:
    url: https://raw.githubusercontent.com/cltl/ecbPlus/3aa071e12fd08fc0705b16bb1841e7a9c5c22420/ECB%2B_LREC2014/ECBplus_coreference_sentences.csv
    path: cltl/ecbPlus/ECB+_LREC2014/ECBplus_coreference_sentences.csv
    checksum: sha256:afee49e0f5fe5084eec690e934aaade842d5eeff7a5704a36f59e7a49505f434
