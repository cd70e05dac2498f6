import torch
from torchvision.transforms import _functional_tensor as kept
from torchvision.transforms import functional, functional_tensor

from checks import same

pixels = torch.randint(0, 256, (3, 4, 5), dtype=torch.uint8)
for function, *arguments in (
    (functional_tensor.vflip,),
    (functional_tensor.hflip,),
    (functional_tensor.crop, 1, 2, 4, 2),
    (functional_tensor.pad, [1, 2], 0, "reflect"),
    (functional_tensor.rgb_to_grayscale, 3),
    (functional_tensor.adjust_brightness, 0.5),
    (functional_tensor.adjust_contrast, 1.5),
    (functional_tensor.adjust_hue, 0.2),
    (functional_tensor.adjust_saturation, 0.3),
    (functional_tensor.adjust_gamma, 2.0),
    (functional_tensor.adjust_sharpness, 2.0),
    (functional_tensor.convert_image_dtype, torch.float64),
    (functional_tensor.gaussian_blur, [3, 1], [0.8, 2.0]),
    (functional_tensor.invert,),
    (functional_tensor.posterize, 3),
    (functional_tensor.solarize, 100),
    (functional_tensor.autocontrast,),
    (functional_tensor.equalize,),
    (functional_tensor.erase, 0, 1, 2, 2, torch.tensor(7)),
):
    expected = getattr(kept, function.__name__)(pixels, *arguments)
    same(function(pixels, *arguments), expected, expected.dtype)
same(functional_tensor.normalize(torch.ones(1, 1, 2), [0.5], [0.25]), [[[2, 2]]])
assert functional.scale(functional.to_pil_image(pixels), 8).size == (10, 8)
