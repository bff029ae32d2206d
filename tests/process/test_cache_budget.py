import pytest

from tfrepro.envs import cache

CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55"  # as uv writes it
MB = 1 << 20


@pytest.fixture(autouse=True)
def small_budget(tmp_path, monkeypatch):
    monkeypatch.setenv("TFREPRO_CACHE", str(tmp_path))
    monkeypatch.setenv("TFREPRO_CACHE_BUDGET", "3.5M")


def install(folder):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python").write_bytes(b"x" * MB)


def use(name):
    return cache.entry("envs", name, size=MB, install=install)


def names():
    return sorted(folder.name for folder in cache.entries())


def test_the_least_recently_used_goes_first_and_one_in_use_never(tmp_path):
    with use("held"):
        for name in ("a", "b", "c", "d"):
            with use(name):
                assert cache.disk_usage(tmp_path) < 3.5 * MB
    assert names() == ["c", "d", "held"]


def test_downloads_count_and_linked_files_count_once(tmp_path):
    with use("a") as folder:
        (tmp_path / "downloads/uv").mkdir(parents=True, exist_ok=True)
        (tmp_path / "downloads/uv/CACHEDIR.TAG").write_text(CACHE_TAG)
        (tmp_path / "downloads/uv/linked").hardlink_to(folder / "bin/python")
        assert cache.disk_usage(tmp_path) < 1.5 * MB
        (tmp_path / "downloads/uv/loose").write_bytes(b"x" * 3 * MB)
        (tmp_path / "guards/usage").unlink()
        with use("b"):
            assert cache.disk_usage(tmp_path) < 2.5 * MB
    assert names() == ["a", "b"]


def test_a_failed_build_leaves_nothing():
    def fail(folder):
        raise OSError("no")

    with pytest.raises(OSError), cache.entry("envs", "a", size=1, install=install, finish=fail):
        pass
    assert names() == []


def test_a_full_cache_is_not_measured_again_for_every_small_install(tmp_path, monkeypatch):
    def small(folder):
        (folder / "bin").mkdir(parents=True)
        (folder / "bin/python").write_bytes(b"x" * (MB // 50))

    measured, usage = [], cache.usage
    monkeypatch.setattr(cache, "usage", lambda: measured.append(1) or usage())
    for number in range(200):
        with cache.entry("envs", str(number), size=MB, install=small):
            pass
    assert usage() < 3.5 * MB and "0" not in names()
    assert len(measured) < 80
