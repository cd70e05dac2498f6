import torch
import torch.nn as nn

torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.pos = nn.Embedding(9, 4)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        idx = torch.arange(x.size(0), device=x.device)
        return self.fc(x) + self.pos(idx).to(x.device)


net = Net().cuda()
for m in net.modules():
    if isinstance(m, nn.Embedding):
        m.cpu()
print(net(torch.randn(2, 4).cuda()).sum().item())
