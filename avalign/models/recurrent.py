"""The parts of the first AV Align model (Sterpu, Saam and Harte, 2018), which is all LSTMs."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from avalign.models.attention import key_bias
from avalign.models.dropout import Dropout
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Stream


class LstmEncoder(nn.Module):
    """It reads forwards only, so padding cannot reach a real frame."""

    def __init__(self, settings: NetworkSettings, layers: int, *, evenly_spaced: bool) -> None:
        super().__init__()
        width = settings.width
        self.layers = nn.ModuleList(nn.LSTM(width, width, batch_first=True) for _ in range(layers))
        self.dropout = Dropout(settings.dropout)

    def forward(self, stream: Stream) -> Stream:
        for layer in self.layers:
            stream = stream.holding(layer(self.dropout(stream.values))[0])
        return stream


@dataclass(frozen=True)
class RecurrentState:
    """An attentive LSTM between two steps. An utterance's hypotheses share its frames."""

    frames: Tensor
    """(utterances, frames, width): what it attends to."""
    frame_bias: Tensor
    memory: tuple[Tensor, Tensor, Tensor] | None = None
    """The hidden state, the cell and the last output, with a row per hypothesis."""

    @classmethod
    def over(cls, stream: Stream) -> "RecurrentState":
        return cls(stream.values, key_bias(stream.mask)[:, 0])

    def keeping(self, utterances: Tensor, hypotheses: Tensor) -> "RecurrentState":
        assert self.memory is not None
        hidden, cell, output = (each[hypotheses] for each in self.memory)
        frames, bias = self.frames[utterances], self.frame_bias[utterances]
        return RecurrentState(frames, bias, (hidden, cell, output))


class AttentiveLstm(nn.Module):
    """Its state attends to some frames; state and context give the output, which is fed back."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(2 * width, width)
        self.query = nn.Linear(width, width, bias=False)
        self.join = nn.Linear(2 * width, width)

    def forward(
        self, inputs: Tensor, state: RecurrentState
    ) -> tuple[Tensor, Tensor, RecurrentState]:
        """For (rows, steps, width) inputs: the outputs, the attention and the next state."""
        rows, _, width = inputs.shape
        hidden, cell, output = state.memory or (inputs.new_zeros(rows, width),) * 3
        outputs, weights = [], []
        for step in inputs.unbind(1):
            hidden, cell = self.cell(torch.cat([step, output], dim=1), (hidden, cell))
            queries = self.query(hidden).view(len(state.frames), -1, width)
            weight = (queries @ state.frames.mT + state.frame_bias).softmax(-1)
            output = self.join(torch.cat([hidden, (weight @ state.frames).flatten(0, 1)], dim=1))
            outputs.append(output)
            weights.append(weight.flatten(0, 1))
        after = RecurrentState(state.frames, state.frame_bias, (hidden, cell, output))
        return torch.stack(outputs, dim=1), torch.stack(weights, dim=1), after


class RecurrentAVAlign(nn.Module):
    """The top audio layer, whose state attends to all of the video's."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.lstm = AttentiveLstm(width)

    def forward(self, audio: Stream, video: Stream) -> Tensor:
        # The fused vector replaces the audio's, to which a fusion's result is added.
        return self.lstm(audio.values, RecurrentState.over(video))[0] - audio.values

    def weights(self, audio: Stream, video: Stream) -> Tensor:
        return self.lstm(audio.values, RecurrentState.over(video))[1]


class LstmDecoder(nn.Module):
    def __init__(self, settings: NetworkSettings, tokens: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, settings.width)
        self.lstm = AttentiveLstm(settings.width)
        self.output = nn.Linear(settings.width, tokens)

    def start(self, encoded: Stream) -> RecurrentState:
        return RecurrentState.over(encoded)

    def forward(self, tokens: Tensor, state: RecurrentState) -> tuple[Tensor, RecurrentState]:
        outputs, _, state = self.lstm(self.embedding(tokens), state)
        return self.output(outputs).float().log_softmax(-1), state
