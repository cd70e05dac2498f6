from torchvision.transforms import functional_tensor


def predict(model, image):
    model.eval()
    return model(functional_tensor.hflip(image))
