import torch


def denoise(wave, gain):
    spectrum = torch.view_as_real(torch.as_tensor(wave).stft(16, return_complex=True))
    return torch.istft(torch.view_as_complex((spectrum * gain).contiguous()), 16)


def synthesise(real, imaginary):
    return torch.istft(torch.view_as_complex(torch.stack([real, imaginary], dim=-1)), 16)


def batched(left, right):
    return torch.istft(torch.stack([left, right]), 16), torch.istft(left * right, 16)
