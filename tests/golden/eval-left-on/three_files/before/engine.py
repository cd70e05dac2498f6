def one_epoch(network, optimizer):
    for x in network.batches:
        network(x).sum().backward()
        optimizer.step()
