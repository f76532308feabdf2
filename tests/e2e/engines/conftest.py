import pytest

from harness.gateway import ENGINES


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(autouse=True)
def typed_requests(model):
    model.checks_types = True
