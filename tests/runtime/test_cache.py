import numpy as np

from tongue_core.runtime.cache import ArrayCache


def test_an_array_is_computed_once_and_again_if_its_file_is_damaged(tmp_path):
    cache, calls = ArrayCache(tmp_path), []

    def compute():
        calls.append(1)
        return np.arange(5)

    for _ in range(2):
        assert cache.get("photo", "variant", compute).tolist() == [0, 1, 2, 3, 4]
    assert len(calls) == 1
    (tmp_path / "photo" / "variant.npy").write_bytes(b"\x93NUM")
    assert cache.get("photo", "variant", compute).sum() == 10
    assert len(calls) == 2


def test_the_cache_stays_under_its_cap_and_keeps_the_newest(tmp_path):
    for number in range(100):
        cache = ArrayCache(tmp_path, cap_bytes=200_000)  # as each of many short commands would
        cache.get(f"photo{number}", "variant", lambda: np.zeros(8000, np.uint8))
        assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) <= 200_000
    assert (tmp_path / "photo99" / "variant.npy").exists()


def test_a_photo_with_no_key_leaves_no_trace(tmp_path):
    ArrayCache(tmp_path).get("", "variant", lambda: np.zeros(3))
    assert not list(tmp_path.iterdir())
