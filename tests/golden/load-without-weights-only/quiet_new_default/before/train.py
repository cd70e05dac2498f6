import pickle

import torch


def restore(model, path, options):
    torch.save({"epoch": 3, "model": model.state_dict()}, "last.pt")
    model.load_state_dict(torch.load(path))
    model.load_state_dict(torch.load("last.pt")["model"])
    strict = {"weights_only": True}
    return torch.load(path, weights_only=False), torch.load(path, **strict), torch.jit.load(path), pickle.load(path)
