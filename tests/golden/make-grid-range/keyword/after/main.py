from torchvision import utils


def save(samples):
    utils.save_image(samples, "samples.png", normalize=True, value_range=(-1, 1))
