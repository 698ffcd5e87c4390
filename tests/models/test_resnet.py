import pytest
import safetensors.torch
import torch
from torch.nn import functional
from torchvision.models import resnet18

from avalign.data.collation import collate
from avalign.errors import ModelError
from avalign.models.resnet import ResNet18
from avalign.models.settings import VideoSettings
from avalign.workflows.backbones import start_from_images
from tests.models.networks import example

VIDEO = VideoSettings("resnet18", size=16, zoom=1.0, channels=(), layers=1)
INPUTS = collate([example(0.4)], VIDEO)
PICTURES = (INPUTS.crops / 255 - 0.421) / 0.165


def output_of(part, front_end):
    outputs = []
    part.register_forward_hook(lambda *call: outputs.append(call[2]))
    front_end.eval()(INPUTS)
    return outputs[0]


def test_at_25_frames_a_second_the_stem_is_a_3d_convolution():
    front_end = ResNet18(VIDEO, 8)
    padded = functional.pad(PICTURES[None], (0, 0, 0, 0, 2, 2), mode="replicate")
    kernel = front_end.trunk.conv1.weight[:, None]
    expected = functional.conv3d(padded, kernel, stride=(1, 2, 2), padding=(0, 3, 3))
    stem = output_of(front_end.trunk.conv1, front_end)
    torch.testing.assert_close(stem, expected[0].transpose(0, 1))


def test_from_image_weights_it_sees_each_frame_as_the_classifier_does(tmp_path):
    classifier, front_end = resnet18().eval(), ResNet18(VIDEO, 8)
    safetensors.torch.save_file(classifier.state_dict(), tmp_path / "model.safetensors")
    start_from_images(front_end, str(tmp_path))
    classifier.fc = torch.nn.Identity()
    expected = classifier(PICTURES[0, :, None].expand(-1, 3, -1, -1))
    torch.testing.assert_close(output_of(front_end.trunk, front_end), expected)


def test_the_published_image_weights_fit(real_data):
    front_end = ResNet18(VIDEO, 8)
    start_from_images(front_end, "timm/resnet18.a1_in1k")
    assert front_end.trunk.bn1.running_mean.any()


def test_a_folder_without_a_resnet_is_refused(tmp_path):
    with pytest.raises(ModelError, match="found no ResNet-18"):
        start_from_images(ResNet18(VIDEO, 8), str(tmp_path))


def test_training_sees_round_numbers_of_frames_and_gives_each_frame_its_own_result():
    front_end, inputs, counts = ResNet18(VIDEO, 8), collate([example(1.4)], VIDEO), []
    front_end.trunk.register_forward_pre_hook(lambda _, given: counts.append(len(given[0])))
    expected = front_end.eval()(inputs)
    front_end.train().trunk.eval()
    torch.testing.assert_close(front_end(inputs), expected)
    assert counts == [35, 36]
