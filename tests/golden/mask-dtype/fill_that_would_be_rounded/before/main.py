import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)


class Att(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Linear(8, 24)

    def forward(self, x, pad):
        q, k, v = self.qkv(x).unsqueeze(1).chunk(3, -1)
        mask = torch.zeros(pad.shape).masked_fill(pad, -2.3)
        return F.scaled_dot_product_attention(q, k, v, attn_mask=mask)


net = Att().to(torch.bfloat16)
print(net(torch.randn(1, 60, 8).bfloat16(), torch.rand(60, 60) > 0.5).float().sum().item())
