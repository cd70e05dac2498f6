import torch


def round_trip(wave, spec):
    yield torch.istft(torch.stft(wave, 512, return_complex=True), 512), torch.istft(spec, 512)
    yield torch.stft(torch.complex(wave, wave), 512)
