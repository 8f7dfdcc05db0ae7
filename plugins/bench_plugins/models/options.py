"""The options of the built-in models. Listings import this, so it stays light."""

from typing import Annotated, Any, Literal

from pydantic import Field

from bench_harness import Options, option

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class RandomOptions(Options):
    prior: bool = option(True, "Draw each label as often as training has it. If false, all are equally likely.")


class LogRegOptions(Options):
    c: float = option(4.0, "The inverse strength of the L2 penalty.", gt=0)
    ngrams: int = option(3, "The longest word n-gram.", ge=1)
    min_df: int = option(1, "Drop n-grams that fewer training examples have.", ge=1)
    chain: bool = option(False, "For many-of labels: each classifier also sees the labels before it.")
    features: Literal["prompt", "fields"] = option(
        "prompt", "fields: n-grams for each input apart, with characters too for short ones, and a context's last step."
    )


class StringMatchOptions(Options):
    match: Literal["string", "last-word"] = option("string", "What must be the same, bar letter case.")


class SieveOptions(Options):
    off: tuple[str, ...] = option((), "Passes to turn off, by name.")


class CoreNlpOptions(Options):
    url: str = option("http://localhost:9000", "The CoreNLP server, which you start.", affects="nothing")
    timeout: float = option(60, "Seconds to wait for a document.", affects="nothing", gt=0)


class GenerationOptions(Options):
    max_new_tokens: int | None = option(
        None, "The longest answer. By default the prompter says.", affects="answers", ge=1
    )
    stop: tuple[str, ...] | None = option(
        None, "Strings that end an answer, in place of the prompter's.", affects="answers"
    )
    temperature: float = option(0, "For generated text; 0 is greedy.", affects="answers", ge=0)
    system: str | None = option(None, "A system message, for chat models.")
    shots_as_turns: bool = option(
        True, "In a chat, give each shot as a user's and an assistant's turn.", affects="answers"
    )


class OpenAiOptions(GenerationOptions):
    base_url: str = option(
        "https://api.openai.com/v1", "The server.", affects="answers", pattern=r"^https?://[^@?\s]+$"
    )
    api_key_variable: str = option(
        "OPENAI_API_KEY",
        "The environment variable that holds the key.",
        affects="nothing",
        pattern=r"^[A-Z_][A-Z0-9_]*$",
    )
    chat: bool = option(True, "Use /chat/completions. If false, /completions.", affects="answers")
    read: Literal["logprobs", "text"] = option(
        "logprobs", "How to choose among options. `text` is for a server without log-probabilities.", affects="answers"
    )
    top_logprobs: int | None = option(None, "Tokens to ask for: 20 in chat, else 5.", affects="answers", ge=1)
    extra: str = option("{}", "More fields for each request, as a JSON object.", affects="answers")
    concurrency: int = option(8, "Requests at once.", affects="nothing", ge=1, le=1024)
    retries: int = option(6, "Further tries of a request that fails in passing.", affects="nothing", ge=0)
    timeout: float = option(120, "Seconds to wait for a reply.", affects="nothing", gt=0)


class WeightsOptions(Options):
    revision: str | None = option(None, "A branch, tag or commit on the hub.")
    dtype: Literal["float32", "bfloat16", "float16"] = option("float32", "The precision of the weights.")
    device: str | None = option(None, "cuda, mps, cpu and so on. By default the best there is.", affects="nothing")
    trust_remote_code: bool = option(False, "Run the code that comes with the model.", affects="nothing")


class TrainingOptions(Options):
    epochs: int = option(3, "Passes over the data. The best on the tuning data is kept.", ge=1)
    lr: float | None = option(None, "The peak learning rate. By default it follows the model's family and size.", gt=0)
    schedule: Literal["linear", "cosine", "constant"] = option("linear", "How the rate falls after warm-up.")
    warmup: float = option(0.06, "The share of training over which the rate rises.", ge=0, lt=1)
    train_batch_size: int = option(16, "Lessons in a batch, over all processes.", ge=1)
    accumulation: int = option(1, "Batches in a step.", ge=1)
    weight_decay: float = option(0.01, "AdamW's decay, for matrices only.", ge=0)
    mixed_precision: Literal["no", "bf16", "fp16"] = option("no", "The precision of training's arithmetic.")
    max_steps: int | None = option(None, "Stop after this many steps; the schedule shrinks to fit.", ge=1)
    max_minutes: float | None = option(None, "Stop after this long, not counting validation; likewise.", gt=0)
    save_minutes: float = option(
        3, "How often to save the state that a killed run resumes from.", affects="nothing", ge=0
    )


class TransformersOptions(TrainingOptions, GenerationOptions, WeightsOptions):
    family: Literal["causal", "seq2seq", "masked", "encoder"] | None = option(
        None, "By default the model's config says."
    )
    chat: bool | None = option(None, "Apply the chat template. By default, if there is one.")
    thinking: bool = option(False, "Let a chat model think first. Only what follows </think> is the answer.")
    max_length: int | None = option(None, "Tokens in a prompt and its answer. By default the model's limit.", ge=4)
    device_map: Literal["auto"] | None = option(None, "Spread a large model over the devices.", affects="nothing")
    batch_size: int | None = option(None, "The most prompts in a batch, when answering.", affects="nothing", ge=1)
    batch_tokens: int | None = option(None, "The most new tokens in a forward pass.", affects="nothing", ge=1)
    share_prefixes: bool = option(True, "Compute what prompts share once, where that is exact.", affects="nothing")
    label_smoothing: float = option(0, "For training.", ge=0, lt=1)
    dropout: float | None = option(None, "For training, in place of the model's. 0 is faster on a CPU.", ge=0, lt=1)
    negatives: Annotated[float, Field(gt=0)] | Literal["auto", "all"] = option(
        "auto", "Negative lessons for each positive, drawn afresh each epoch. auto: 5 for options, else all."
    )
    gradient_checkpointing: bool = option(False, "Trade time for memory in training.", affects="nothing")
    lora_rank: int | None = option(None, "Train LoRA adapters of this rank, and merge them at the end.", ge=1)


class SpanOptions(TrainingOptions, WeightsOptions):
    encoder: str = option(SMALL_ENCODER, "Any encoder, by hub name or folder.")
    epochs: int = option(8, "Passes over the documents. The best on the tuning data is kept.", ge=1)
    train_batch_size: int = option(4, "Documents in a batch, over all processes.", ge=1)
    hidden: int = option(256, "The width of the pair scorer.", ge=1)


class StreamlineOptions(SpanOptions):
    encoder: str = option("FacebookAI/roberta-base", "Any encoder, by hub name or folder.")
    epochs: int = option(5, "Passes over the documents. The best on the tuning data is kept.", ge=1)


class PairFeatureOptions(WeightsOptions):
    encoder: str = option("FacebookAI/roberta-base", "The frozen encoder whose attention and states are features.")
    c: float = option(0.01, "The inverse strength of the L2 penalty.", gt=0)
    closure: float = option(
        0.5, "How far a pair's score moves towards its best path's, via other mentions.", affects="answers", ge=0, le=1
    )


class LabelMatchOptions(Options):
    encoder: str = option("sentence-transformers/all-mpnet-base-v2", "The frozen sentence encoder.")
    penalty: float = option(30, "The ridge penalty on the map from texts to labels.", gt=0)
    learnt: float = option(
        0.3, "That map's share in the score; the rest is plain similarity.", affects="answers", ge=0, le=1
    )
    questions: dict[str, str] = option(
        {},
        "Language models that also score each label's name, with their prompts, as {NAME: '{context} What changes?'}.",
        affects="answers",
    )
    asked: float = option(0.67, "Those models' share in the score.", affects="answers", ge=0, le=1)


class EnsembleOptions(Options):
    members: dict[str, dict[str, Any]] = option({}, "Each model with its options, as {logreg: {c: 8}, NAME: {}}.")
    weights: tuple[float, ...] = option((), "One for each member. Equal by default.", affects="answers")
