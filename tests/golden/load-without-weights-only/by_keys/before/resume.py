import torch


def resume(model, path, other, **options):
    # The newest one.
    checkpoint = torch.load(path, map_location="cpu")
    model.load_state_dict(checkpoint["model"])
    if torch.load(path)["args"].debug:
        return torch.load(other)["queue"]
    return torch.load("vocabulary.bin"), torch.load("last.pth", **options)
