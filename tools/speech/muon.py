"""The Muon optimiser, for matrices that all have one shape or its transpose."""

import torch
from torch import Tensor


class Muon:
    """Steps along the orthogonalised momentum, which needs fewer steps than Adam does.

    PyTorch's own works in 16 bits, which most processors are very slow at.
    """

    def __init__(self, matrices: list[Tensor]) -> None:
        self.matrices = [(matrix, len(matrix) > len(matrix.T)) for matrix in matrices]
        self.momentum = matrices[0].new_zeros(())

    @torch.no_grad()
    def step(self, rate: float) -> None:
        slopes = torch.stack([one.grad.T if tall else one.grad for one, tall in self.matrices])
        self.momentum = 0.95 * self.momentum + slopes
        steps = slopes + 0.95 * self.momentum
        steps = steps / (steps.norm(dim=(1, 2), keepdim=True) + 1e-7)
        for _ in range(5):
            gram = steps @ steps.mT
            steps = 3.4445 * steps + (-4.775 * gram + 2.0315 * gram @ gram) @ steps
        size = 0.2 * steps.shape[2] ** 0.5
        for (matrix, tall), step in zip(self.matrices, steps, strict=True):
            matrix.mul_(1 - 0.05 * rate).sub_(step.T if tall else step, alpha=rate * size)
