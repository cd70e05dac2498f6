def freeze(model):
    for parameter in model.parameters():
        parameter.require_grad = False
    model.head.require_grad = False
