def vmap(function):
    return function
