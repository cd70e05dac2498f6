import torch
import torch.nn.functional as F

torch.manual_seed(0)
import json

cfg = json.loads('{"mask_value": -1e9}')


def attend(q, keep):
    mask = (1.0 - keep.float()) * cfg["mask_value"]
    return F.scaled_dot_product_attention(q, q, q, attn_mask=mask.to(q.dtype).clamp(min=torch.finfo(q.dtype).min))


q = torch.randn(2, 1, 3, 8).half()
print(attend(q, torch.tensor([[1, 1, 0], [0, 0, 0]])[:, None, None]).float().sum().item())
