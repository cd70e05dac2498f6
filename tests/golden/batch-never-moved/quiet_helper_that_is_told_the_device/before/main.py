import torch
from torch.utils.data import DataLoader
from transformers import AutoModel

model = AutoModel.from_pretrained("base").cuda()
for batch in DataLoader(torch.load("data.pt")):
    batch = model.transfer_batch_to_device(batch, model.device)
    print(model(batch))
