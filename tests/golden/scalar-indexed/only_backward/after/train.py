def step(criterion, outputs, labels, history):
    loss = criterion(outputs, labels)
    loss.backward()
    print("loss %.3f" % loss.item())
    history.append(loss.item())
    return loss.data[0].item()
