"""What a fingerprint follows, on a made-up package."""

from importlib import metadata

import pytest

from offaxis.pipeline import fingerprint as module


@pytest.fixture
def digest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "SOURCE_ROOT", tmp_path)

    def write_and_hash(**files):
        for name, text in files.items():
            path = tmp_path / f"{name.replace('_in_', '/')}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        for cached in (module._parse, module._reachable, module._module_file, module._versions):
            cached.cache_clear()
        return module.fingerprint(tmp_path / "scripts/job.py", None)

    yield write_and_hash
    module._versions.cache_clear()


@pytest.mark.parametrize(
    ("script", "middle", "text"),
    [
        ("from offaxis.a.b import x", "a_in_b", "from .c import x"),
        ("from offaxis.a.b import x", "a_in_b", "from . import c"),
        ("import offaxis.d.e", "d_in_e", "def f():\n    from ..a.c import x"),
        ("from offaxis.a import x", "a_in___init__", "from offaxis.a.c import x"),
        ("from offaxis.a import x", "a_in___init__", "from .c import *"),
    ],
)
def test_relative_imports_and_re_exports_are_followed(digest, script, middle, text):
    files = {f"offaxis_in_{middle}": text, "offaxis_in_a_in_c": "x = 1", "offaxis_in_other": ""}
    before = digest(scripts_in_job=script, **files)
    assert digest(offaxis_in_other="y = 2") == before
    assert digest(offaxis_in_a_in_c="x = 2") != before


@pytest.mark.parametrize(("library", "counts"), [("scikit-learn", True), ("matplotlib", False)])
def test_the_version_of_a_library_that_is_used_counts(digest, monkeypatch, library, counts):
    before, version = digest(scripts_in_job="from sklearn.cluster import KMeans"), metadata.version
    monkeypatch.setattr(metadata, "version", lambda x: "99" if x == library else version(x))
    assert (digest() != before) == counts
