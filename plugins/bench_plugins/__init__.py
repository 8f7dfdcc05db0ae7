"""The built-in prompters, models, metrics and slicers. They use only what a third party has."""
