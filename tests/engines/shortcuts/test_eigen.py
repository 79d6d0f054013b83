import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel, sigmoid_kernel

from glassgap.engines.shortcuts.eigen import _block_lanczos, leading_eigenpairs

POINTS = np.random.default_rng(0).normal(size=(1300, 4))


@pytest.mark.parametrize("kernel", [rbf_kernel, polynomial_kernel, sigmoid_kernel])
def test_block_lanczos_finds_the_dense_solvers_eigenpairs(kernel):
    """The polynomial kernel has low rank, and the sigmoid one has negative eigenvalues."""
    matrix = kernel(POINTS)
    expected = np.linalg.eigvalsh(matrix)[::-1][:64]
    values, vectors = _block_lanczos(matrix, 64)
    np.testing.assert_allclose(values, expected, atol=1e-10 * expected[0])
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-7 * expected[0])
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(64), atol=1e-8)


def test_a_flat_spectrum_falls_back_to_the_dense_solver():
    noise = np.random.default_rng(0).normal(size=(1200, 1200))
    matrix = noise + noise.T
    assert _block_lanczos(matrix, 128) is None
    expected = np.linalg.eigvalsh(matrix)[::-1][:128]
    np.testing.assert_allclose(leading_eigenpairs(matrix, 128)[0], expected)
