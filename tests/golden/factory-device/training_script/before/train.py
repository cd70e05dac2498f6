import torch


def fit(generator, criterion, loader, device):
    generator = torch.nn.Linear(3, 3).to(device)
    for real in loader:
        real = real.to(device)
        fake = generator(torch.randn(len(real), 3))
        criterion(fake, torch.ones(len(real), 3)).backward()
        blend = torch.rand(len(real), 1)
        yield blend * real + (1 - blend) * fake
