"""A cache file is read only as the file, and in the format, that it was written as."""

import os

import pytest

from coherency_hooks.base import package
from coherency_hooks.base.cache import THIS_INSTALLATION, Cache, CacheFile
from coherency_hooks.store.keys import Key


@pytest.fixture
def cache(tmp_path):
    return Cache(str(tmp_path), Key(b"key"))


def test_formats_of_one_name_are_separate_files(cache):
    files = [CacheFile("folder", format=number) / "name" for number in (1, 2, 3)]
    cache.save(files[0], "old")
    cache.save(files[1], "new")
    assert [cache.get(file) for file in files] == ["old", "new", None]
    assert sorted(os.listdir(cache.folder(CacheFile("folder", format=2)))) == ["name", "name.v2"]


def test_a_file_is_not_valid_in_another_format(cache):
    old, new = CacheFile("name", format=1), CacheFile("name", format=2)
    cache.save(old, "old")
    os.rename(cache.path(old), cache.path(new))
    assert cache.get(new) is None


def test_a_file_of_this_installation_is_absent_after_an_upgrade(cache, monkeypatch):
    file = CacheFile("name", format=THIS_INSTALLATION)
    cache.save(file, "first", "second")
    assert (cache.get(file), cache.get_both(file)) == ("first", ("first", "second"))
    monkeypatch.setattr(package, "revision", lambda: "upgraded")
    assert cache.get(file) is None
