from torchvision.transforms.functional import hflip


def predict(model, image):
    model.eval()
    return model(hflip(image))
