def reset(optimizer):
    optimizer.zero_grad()
