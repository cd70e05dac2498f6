import gpytorch
import torch


def posterior(points):
    covariance = gpytorch.kernels.RBFKernel()(points)
    return covariance.unsqueeze(0), covariance.solve(torch.ones(2, 1))[0], covariance.symeig()
