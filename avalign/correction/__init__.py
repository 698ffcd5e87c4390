"""The text corrector: a T5 model that turns raw recogniser text into clean text."""
