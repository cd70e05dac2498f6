import torch
from torch.utils.data import DataLoader


def embed(model, graphs, device):
    for batch in DataLoader(graphs):
        graph = batch[0]
        graph.to(device)
        yield model(graph.x, graph.edge_index)
