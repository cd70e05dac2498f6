from torchvision import utils


def save(samples):
    utils.save_image(samples, "samples.png", normalize=True, range=(-1, 1))
