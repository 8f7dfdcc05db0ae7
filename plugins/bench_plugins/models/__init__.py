"""The built-in models: baselines, rule systems and back ends."""

from typing import Any

from bench_harness import Component, Options, hookimpl
from bench_plugins.models import options as o


@hookimpl
def bench_models() -> list[Component[Any]]:
    def model(
        name: str, build: str, summary: str, options: type[Options] = Options, argument: str = ""
    ) -> Component[Any]:
        return Component(name=name, build=f"{__name__}.{build}", summary=summary, options=options, argument=argument)

    return [
        model("majority", "baselines.priors:Majority", "Always the most frequent answer in training"),
        model("random", "baselines.priors:Chance", "Labels drawn at random", o.RandomOptions),
        model(
            "logreg", "baselines.logreg:LogReg", "Logistic regression on n-grams, or on mention pairs", o.LogRegOptions
        ),
        model(
            "label-match",
            "baselines.label_match:LabelMatch",
            "Scores labels by meaning, unseen ones too",
            o.LabelMatchOptions,
        ),
        model("ensemble", "baselines.ensemble:Ensemble", "The mean score of several classifiers", o.EnsembleOptions),
        model(
            "string-match", "coref.rules:StringMatch", "Mentions corefer if they are spelt alike", o.StringMatchOptions
        ),
        model("sieve", "coref.rules:Sieve", "A multi-pass sieve on gold mentions", o.SieveOptions),
        model("corenlp", "coref.corenlp:CoreNlp", "The Multi-Pass Sieve on your CoreNLP server", o.CoreNlpOptions),
        model("streamline", "coref.spans:Streamline", "A pair scorer on a frozen encoder's spans", o.StreamlineOptions),
        model("e2e-coref", "coref.spans:EndToEnd", "Antecedent ranking with a fine-tuned encoder", o.SpanOptions),
        model(
            "pair-features", "coref.pair_features:PairFeatures", "Attention and sieve features", o.PairFeatureOptions
        ),
        model("transformers", "hf.backend:Transformers", "Any hub model or folder", o.TransformersOptions, "NAME"),
        model("openai", "served.openai:OpenAi", "Any OpenAI-compatible server", o.OpenAiOptions, "NAME"),
    ]
