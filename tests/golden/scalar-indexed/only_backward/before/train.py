def step(criterion, outputs, labels, history):
    loss = criterion(outputs, labels)
    loss.backward()
    print("loss %.3f" % loss.data[0])
    history.append(loss.data[0])
    return loss.data[0].item()
