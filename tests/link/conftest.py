"""Tests of how other programs link the build whose programs are in $SINCLINE_BIN."""

import pytest
from linking import BUILD, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An install, which has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("*.deb")
    return package


@pytest.fixture(scope="session")
def deb_prefix(deb):
    run("dpkg-deb", "--extract", deb, deb.parent / "root")
    return deb.parent / "root" / "usr"
