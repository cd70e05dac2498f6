import torch as th


def factorise(a, b, flag, p, *chain):
    yield th.cholesky(a, flag), th.qr(a), th.qr(a, some=flag), th.ger(b, vec2=b)
    yield th.chain_matmul(a, a, *chain), th.chain_matmul(*chain), th.chain_matmul(*p)
    u, s, v = th.svd(a, some=flag)
    yield u, s, v, th.svd(a).S, th.svd(a)[2], th.svd(a)
    yield th.lu_solve(b, *th.lu(a)), th.triangular_solve(b, a, transpose=True)[0]
    yield th.norm(a), th.norm(a, "fro", 1), th.norm(a, p=1, keepdim=True), th.norm(a, p), th.norm(a, "nuc")
    yield th.eye(2).cholesky(), a.cholesky(), f"{th.norm(a):.2f} {th.qr(a, False)}"
