def fit(model, optimizer, batches):
    for x, y in batches:
        (model(x) - y).abs().mean().backward()
        # frees the memory too
        optimizer.zero_grad(set_to_none=True)  # measured
        optimizer.step()
