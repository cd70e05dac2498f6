import torch


def spectrum(a, options):
    if options.version == 2 and hasattr(options, "jitter"):
        try:
            return torch.symeig(a, True)
        except RuntimeError:
            return torch.symeig(a + options.jitter, True)
