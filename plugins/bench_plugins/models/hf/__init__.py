"""The transformers back end. `backend` and `weights` import no torch, so that a cached run starts at once."""
