from torch.nn.utils import clip_grad_norm_


def clipped_every_time(model, optimizer, batches):
    for index, x in enumerate(batches, 1):
        model(x).backward()
        is_last = index % 4 == 0
        if is_last:
            clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()


def cleared_in_the_inner_loop(model, optimizer, batches):
    for batch in batches:
        for part in batch.chunk(4):
            model(part).backward()
        optimizer.step()
        optimizer.zero_grad()


def cleared_twice(model, optimizer, batches):
    for index, x in enumerate(batches):
        model(x).backward()
        if index % 4 == 3:
            optimizer.step()
            optimizer.zero_grad()


def under_accelerate(accelerator, model, optimizer, batches):
    for x in batches:
        with accelerator.accumulate(model):
            accelerator.backward(model(x))
            if accelerator.sync_gradients:
                accelerator.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
