from clipping import limit
from torch.nn.utils import clip_grad_norm_


def unscaled_too_late(model, optimizer, scaler, x):
    scaler.scale(model(x)).backward()
    clip_grad_norm_(model.parameters(), 1.0)
    scaler.unscale_(optimizer)
    scaler.step(optimizer)


def clipped_twice(model, optimizer, scaler, x):
    scaled = scaler.scale(model(x))
    scaled.backward()
    clip_grad_norm_(model.body.parameters(), 1.0)
    clip_grad_norm_(model.head.parameters(), 1.0)
    scaler.step(optimizer)


def in_a_helper(model, optimizer, scaler, x):
    scaler.scale(model(x)).backward()
    limit(model)
    scaler.step(optimizer)
