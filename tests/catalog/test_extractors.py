import numpy as np
from sklearn.manifold import LocallyLinearEmbedding

from glassgap.catalog.extractors import BatchedLLE


def test_new_rows_are_embedded_as_scikit_learn_embeds_them():
    train, test = np.random.default_rng(0).normal(size=(2, 150, 5))
    settings = {"n_neighbors": 12, "n_components": 3, "eigen_solver": "dense"}
    expected = LocallyLinearEmbedding(**settings).fit(train).transform(test)
    np.testing.assert_allclose(BatchedLLE(**settings).fit(train).transform(test), expected, atol=1e-10)
