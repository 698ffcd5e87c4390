from dataclasses import dataclass


@dataclass(frozen=True)
class Swapper:
    """A corrector that swaps whole phrases, such as {"the the": "the", "there": "their"}."""

    swaps: dict[str, str]
    name: str = "swapper"

    def correct(self, lines):
        texts = [f" {' '.join(line)} " for line in lines]
        for phrase, other in self.swaps.items():
            texts = [text.replace(f" {phrase} ", f" {other} ") for text in texts]
        return [text.split() for text in texts]
