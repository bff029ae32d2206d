"""Source packages that build with nothing from an index."""

import hashlib
import io
import tarfile

BACKEND = """\
import pathlib, zipfile
{first}
def build_wheel(folder, config_settings=None, metadata_directory=None):
    pathlib.Path("left-by-the-build").touch()
    name = "{name}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(pathlib.Path(folder, name), "w") as wheel:
        wheel.write("{name}.py")
        info = "{name}-1.0.dist-info/"
        wheel.writestr(info + "METADATA", {metadata!r})
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr(info + "RECORD", "{name}.py,,\\n" + info + "METADATA,,\\n")
    return name
"""


def source_files(name, requires=(), marker=None):
    """The files of version 1.0. Building it creates `marker`."""
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
    metadata += "".join(f"Requires-Dist: {text}\n" for text in requires)
    first = f"pathlib.Path({str(marker)!r}).touch()" if marker else ""
    return {
        "pyproject.toml": "[build-system]\nrequires = []\n"
        'build-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": BACKEND.format(name=name, metadata=metadata, first=first),
        f"{name}.py": "ANSWER = 42\n",
    }


def add_source(index, name, marker=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in source_files(name, marker=marker).items():
            member = tarfile.TarInfo(f"{name}-1.0/{path}")
            member.size, member.mtime = len(text), 1_600_000_000
            archive.addfile(member, io.BytesIO(text.encode()))
    filename = f"{name}-1.0.tar.gz"
    index.files[filename] = buffer.getvalue()
    index.projects[name] = [
        {
            "filename": filename,
            "url": f"/files/{filename}",
            "hashes": {"sha256": hashlib.sha256(buffer.getvalue()).hexdigest()},
            "upload-time": "2019-01-01T12:00:00Z",
        }
    ]
