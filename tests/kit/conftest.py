import pytest

from tests.kit.kernel import Kernel


@pytest.fixture(scope="package")
def kernel():
    started = Kernel()
    yield started
    started.close()
