import copy


def clones(layer, count):
    return [copy.deepcopy(layer) for _ in range(count)]
