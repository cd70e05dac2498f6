def score(network):
    network.eval()
    return network(network.batches[0]).item()
