import numpy as np
import pytest
from sklearn.decomposition import PCA

import lookalike
from tests.pictures import save, texture, write_textures


@pytest.mark.parametrize("kind", ["across", "rust"])
def test_a_sample_has_the_images_coefficients_yet_looks_nothing_like_it(tmp_path, kind):
    folder = write_textures(tmp_path / "one", each=20, kinds=[kind])
    path = folder / kind / f"{kind}0.png"
    result = lookalike.sample(path, representation="pca", collection=folder, components=8)
    images = np.array([texture(kind, seed).ravel() for seed in range(20)], float)
    pca = PCA(8, svd_solver="full").fit(images)
    wanted, drawn = pca.transform([images[0], result.image.ravel()])
    assert np.linalg.norm(drawn - wanted) == pytest.approx(result.distance, abs=0.05)
    assert result.distance < 0.002 * np.linalg.norm(wanted)
    assert result.matched
    assert result.image.shape == texture(kind, 0).shape
    assert np.abs(result.image.ravel() - images[0]).mean() > 40
    expected = pca.inverse_transform([wanted])[0].clip(0, 255)
    np.testing.assert_allclose(result.reconstruction.ravel(), expected, atol=0.6)


def test_pca_says_what_it_needs(tmp_path):
    path = save(texture("down", 0), tmp_path / "lonely" / "a.png")
    with pytest.raises(lookalike.LookalikeError, match="give its folder"):
        lookalike.sample(path, representation="pca")
    with pytest.raises(lookalike.LookalikeError, match="at least two"):
        lookalike.sample(path, representation="pca", collection=path.parent)
