import torch


def spectrum(a, options):
    if options.version == 2 and hasattr(options, "jitter"):
        try:
            return torch.linalg.eigh(a, UPLO="U")
        except RuntimeError:
            return torch.linalg.eigh(a + options.jitter, UPLO="U")
