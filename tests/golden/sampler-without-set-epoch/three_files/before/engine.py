from tqdm import tqdm


def train_one_epoch(model, loader):
    bar = tqdm(loader)
    for x in bar:
        model(x).backward()
        bar.set_description("training")
