from unittest import mock

import torch
from torchvision import models
from torchvision.models.detection.backbone_utils import mobilenet_backbone, resnet_fpn_backbone

from recording import unchanged

ENCODERS = {"small": models.resnet18, "large": models.resnet50}


class Requested(Exception):
    pass


def refuse(weights, **options):
    raise Requested(weights, options["progress"])


def requested(build):
    with mock.patch.object(models.WeightsEnum, "get_state_dict", refuse), torch.device("meta"):
        try:
            return type(build())
        except Requested as request:
            return request.args


def weights():
    for flag in (True, False):
        yield requested(lambda: models.resnet50(flag, False))
        for size in ENCODERS:
            yield requested(lambda: ENCODERS[size](pretrained=flag))
        yield requested(lambda: models.__dict__["mobilenet_v2"](pretrained=flag))
        yield requested(lambda: getattr(models, "wide_resnet50_2")(pretrained=flag))
        yield requested(lambda: resnet_fpn_backbone("resnet50", pretrained=flag))
        yield requested(lambda: mobilenet_backbone("mobilenet_v2", pretrained=flag, fpn=False))
        yield requested(lambda: models.detection.fasterrcnn_resnet50_fpn(pretrained=flag))
        yield requested(lambda: models.detection.ssd300_vgg16(pretrained=False, pretrained_backbone=flag))
        yield requested(lambda: models.segmentation.fcn_resnet50(pretrained_backbone=flag))


# The harness's first run records the results. The warnings are not what this case is about.
with mock.patch("warnings.warn"):
    unchanged(weights)
