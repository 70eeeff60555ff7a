import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.errors import InputError
from srcnum_hw.estimators.network import MAX_MODEL_BYTES, Network, load_network

# |x| - 1, as relu(x) + relu(-x) - 1.
TENSORS = {
    "0.weight": np.float32([[1, -1]]),
    "0.bias": np.float32([0, 0]),
    "1.weight": np.float32([[1], [1]]),
    "1.bias": np.float32([-1]),
}
GOOD = safetensors.numpy.save(TENSORS, {"format_version": "1"})


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "model.safetensors"
    path.write_bytes(GOOD)
    return path


def test_only_hidden_layers_are_rectified(path):
    outputs = load_network(path, 1, 1)([[[-3], [0.25]]])
    assert outputs.dtype == np.float32
    assert outputs.tolist() == [[[2], [-0.75]]]


def test_weights_and_metadata_survive_saving(path):
    rng = np.random.default_rng(0)
    layers = tuple((np.float32(rng.normal(size=(3, 3))).T, np.ones(3, "f4")) for _ in range(12))
    Network(layers, {"seed": "4"}).save(path, family="test")
    loaded = load_network(path)
    assert loaded.metadata == {"seed": "4", "family": "test", "format_version": "1"}
    np.testing.assert_array_equal([w for w, _ in loaded.layers], [w for w, _ in layers])


@pytest.mark.parametrize(
    ("change", "version", "cause"),
    [
        ({}, "2", "format version is 2"),
        ({"1.bias": np.float32([np.nan])}, "1", "not finite"),
        ({"1.weight": np.ones((3, 1), "f4")}, "1", "shapes"),
        ({"0.weight": np.ones(2, "f4")}, "1", "shapes"),
        ({"0.bias": np.ones((1, 2), "f4")}, "1", "shapes"),
        ({"0.bias": np.ones(2, "i4")}, "1", "float32"),
        ({"extra": np.ones(2, "f4")}, "1", "one weight and one bias"),
    ],
)
def test_a_wrong_model_is_refused_with_its_cause(path, change, version, cause):
    path.write_bytes(safetensors.numpy.save(TENSORS | change, {"format_version": version}))
    with pytest.raises(InputError, match=cause):
        load_network(path)


def test_a_model_for_another_job_is_refused(path):
    with pytest.raises(InputError, match="1 inputs where 5"):
        load_network(path, n_inputs=5)
    with pytest.raises(InputError, match="1 outputs where 3"):
        load_network(path, n_outputs=3)


def test_missing_and_oversized_files_are_refused(path):
    with pytest.raises(InputError, match="no such file"):
        load_network(path.parent)
    with path.open("r+b") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        load_network(path)


@given(st.integers(0, len(GOOD) - 1))
def test_a_truncated_file_is_refused(tmp_path_factory, length):
    path = tmp_path_factory.getbasetemp() / "truncated.safetensors"
    path.write_bytes(GOOD[:length])
    with pytest.raises(InputError, match="Cannot use the model"):
        load_network(path)
