import pytest

from support.project import ROOT
from tfrepro.catalog import releases, requirements
from tfrepro.cli import options
from tfrepro.envs import installers, projects, resolving
from tfrepro.run.places import select
from tfrepro.util.errors import BadInput, CannotRun

FORMS = {
    "freeze": "Keras==3.5.0\nml_dtypes==0.4.0\ntensorflow==2.17.0\n",
    "list": """\
(venv) me@box:~$ pip list
Package          Version
---------------- -------
keras            3.5.0
ml-dtypes        0.4.0
tensorflow       2.17.0
tensorflow-intel 2.17.0

[notice] A new release of pip is available: 24.0 -> 24.2
""",
    "json": '[{"name": "keras", "version": "3.5.0"}, {"name": "ml_dtypes", "version": "0.4.0"},'
    '{"name": "tensorflow-macos", "version": "2.17.0"}]',
    "requirements": """\
```
# what we train with
keras == 3.5.0  # not 3.6
ml-dtypes==0.4.0 \\
    --hash=sha256:00
tensorflow[and-cuda]==2.17.0
```""",
    "conda list": """\
# packages in environment at /opt/conda:
#
# Name          Version      Build  Channel
keras           3.5.0   pyhd8ed1ab_0    conda-forge
ml-dtypes       0.4.0         pypi_0    pypi
tensorflow      2.17.0  cpu_py310h42475c5_0    conda-forge
tensorflow-base 2.17.0  cpu_py310h98e3cc3_0    conda-forge
""",
    "conda export": """\
name: work
channels:
  - conda-forge
dependencies:
  - keras=3.5.0=pyhd8ed1ab_0
  - tensorflow=2.17.0
  - pip:
      - ml-dtypes==0.4.0
prefix: /opt/conda/envs/work
""",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", name="packages.txt"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_every_form_gives_the_same_packages(saved, form, encoding, end):
    listing = requirements.read(saved(FORMS[form].replace("\n", end), encoding))
    assert listing.requirements == ("keras==3.5.0", "ml-dtypes==0.4.0")
    assert (listing.tensorflow, listing.set_aside) == ("==2.17.0", {})


def test_what_cannot_be_honoured_is_named(saved):
    text = r"""
numpy<2
python     3.10.12  hd12c33a_0_cpython
libgcc-ng  13.2.0   h807b86a_3
mkl_fft    1.3.8    py310h5eee18b_0
mine       0.1      C:\Users\me\My Code
certifi @ file:///croot/certifi_1/work
-e .
evil.tar.gz
lib @ git+https://me:hunter2@example.org/lib
https://me:hunter2@example.org/x.zip
--index-url https://example.org/simple
-r ../elsewhere.txt
it worked yesterday
"""
    listing = requirements.read(saved(text))
    assert (listing.requirements, listing.python) == (("numpy<2",), "3.10")
    assert listing.set_aside == {
        "conda-only": ["libgcc-ng", "mkl_fft"],
        "a local path": ["mine", "certifi", "-e .", "evil.tar.gz"],
        "a URL": ["lib", "https://<credentials>@example.org/x.zip"],
        "an option of pip's": ["--index-url https://example.org/simple", "-r ../elsewhere.txt"],
        "not a requirement": ["it worked yesterday"],
    }


def test_a_file_beside_it_is_included_once(saved):
    saved("six\n-r packages.txt", name="base.txt")
    assert requirements.read(saved("-r base.txt\nrich")).requirements == ("rich", "six")


@pytest.mark.parametrize(
    ("text", "said"), [("# nothing\n", "lists no package"), ("a==1\n" * 2001, "more than 2,000")]
)
def test_a_file_that_is_no_list(saved, text, said):
    with pytest.raises(BadInput, match=said):
        requirements.read(saved(text))


@pytest.mark.parametrize(
    ("line", "flags", "release"),
    [
        ("tensorflow==2.15.0", {}, "2.15.0"),
        ("tensorflow==2.15", {}, "2.15.0"),
        ("tensorflow=2.15", {}, "2.15.1"),
        ("tensorflow-cpu>=2.10,<2.12", {}, "2.11.1"),
        ("tensorflow==2.15.0+nv24.1", {}, "2.15.0"),
        ("tensorflow==2.15.0", {"tf": ["2.2.0"]}, "2.2.0"),
        ("tensorflow==2.17.0", {"keras": ["3.5.0"]}, "2.17.0"),
    ],
)
def test_the_file_chooses_the_release_as_pip_would(saved, line, flags, release):
    chosen = options.selection(requirements=saved(f"{line}\nsix"), **flags)
    (place,) = select(releases.load(ROOT / "matrix/matrix.toml"), chosen)
    assert (place.tensorflow, place.requirements) == (release, ("six",))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"installed": "python", "tf": ["2.2"]}, "--tf cannot apply"),
        ({"installed": "python", "backend": "docker"}, "--backend docker cannot apply"),
        ({"installed": ""}, "is empty"),
        ({"keras": ["3.5.0"], "with_": ["Keras == 3.4.1"]}, "would mislabel"),
        ({"python": "2.7"}, "from 3.7 on"),
        ({"python": "/usr/bin/python3"}, "use --installed"),
        ({"with_": ["tensorflow_rocm"]}, "would mislabel"),
        ({"with_": ["./nowhere"]}, "no such folder"),
        ({"with_": [str(ROOT / "docs")]}, "use --files"),
    ],
)
def test_flags_that_cannot_be_met(flags, said):
    with pytest.raises(BadInput, match=said):
        options.selection(**flags)


def test_a_folder_past_the_limit_is_refused_and_ignored_files_do_not_count(saved, monkeypatch):
    monkeypatch.setattr(projects, "MAX_BYTES", 1000)
    folder = saved("", name="setup.py").parent
    saved("x" * 2000, name="weights.bin")
    with pytest.raises(BadInput, match="holds more than"):
        projects.pin(str(folder))
    saved("*.bin", name=".gitignore")
    assert projects.pin(f"{folder}[test]") == f"{folder}[test]"


@pytest.mark.parametrize(
    "text", ["a @ file:///a", "a @ https://example.org/a.whl", "a.tar.gz", 'a; os_name!="\n./b"']
)
def test_what_an_installer_would_not_read_as_a_name_is_refused(text):
    resolving.require_index_names(["a[b]>=1; os_name == 'posix'"])
    with pytest.raises(CannotRun, match="is a path or a URL"):
        resolving.require_index_names([text])


def test_a_conflict_is_one_sentence():
    proof = """error: No solution found when resolving dependencies
  cause: Because tensorflow-cpu==2.17.1 depends on numpy{python_full_version < '3.12'}<2.0.0 and
         you require tensorflow-cpu==2.17.1, we can conclude that you require numpy<2.0.0.
         And because you require numpy==2.1.0, we can conclude that it is unsatisfiable."""
    assert installers.failure("resolve it", proof).cause == (
        "could not resolve it: tensorflow-cpu==2.17.1 depends on numpy<2.0.0, "
        "and this install needs numpy==2.1.0"
    )
