def fit(model, optimizer, scaler, batches):
    for x in batches:
        optimizer.zero_grad()
        scaler.scale(model(x)).backward()
        scaler.step(optimizer)
        scaler.update()
