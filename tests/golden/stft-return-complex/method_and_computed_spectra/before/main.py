import torch


def denoise(wave, gain):
    spectrum = torch.as_tensor(wave).stft(16)
    return torch.istft(spectrum * gain, 16)


def synthesise(real, imaginary):
    return torch.istft(torch.stack([real, imaginary], dim=-1), 16)


def batched(left, right):
    return torch.istft(torch.stack([left, right]), 16), torch.istft(left * right, 16)
