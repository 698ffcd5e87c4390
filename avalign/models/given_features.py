"""Visual features that were computed elsewhere, in the place of a lip front end."""

from torch import Tensor, nn

from avalign.models.settings import VideoSettings
from avalign.models.streams import Inputs


class GivenFeatures(nn.Module):
    def __init__(self, settings: VideoSettings, width: int) -> None:
        super().__init__()
        # Nothing is known of their scale, which may differ from one dimension to the next.
        self.standardise = nn.BatchNorm1d(settings.size, momentum=None)
        self.project = nn.Linear(settings.size, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Inputs) -> Tensor:
        """From `crops` that are (batch, frames, size) vectors, to (batch, frames, width)."""
        vectors = self.norm(self.project(self.standardise(inputs.crops[inputs.seen])))
        padded = vectors.new_zeros(*inputs.seen.shape, vectors.shape[1])
        return padded.index_put((inputs.seen,), vectors)
