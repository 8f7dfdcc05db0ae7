"""The precision, scoring and training benchmarks on a CUDA GPU, at sizes that keep one busy."""

from dataclasses import replace

import precision
import scoring
import training

if __name__ == "__main__":
    import torch

    if torch.cuda.is_available():
        print(torch.cuda.get_device_name())
        precision.measure("bfloat16", "float16")
        for name, case in scoring.CASES.items():
            scoring.measure(name, replace(case, limit=None, sample=2048, batch_sizes=(16, 64, 128)), on_cpu=False)
        training.measure(10_000)
    else:
        print("skipped: there is no CUDA GPU.")
