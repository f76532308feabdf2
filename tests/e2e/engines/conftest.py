import pytest


@pytest.fixture(params=["native", "claude-code"])
def engine(request):
    return request.param
