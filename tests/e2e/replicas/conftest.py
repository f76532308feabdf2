import pytest

from harness.replicas import Replicas


@pytest.fixture
def replicas(tmp_path, postgres, model):
    """Makes two replicas for this test alone. Use them in a `with`."""

    def make(settings=None, **options):
        return Replicas(
            tmp_path, postgres, 2, model=model, settings={"sandbox.warm": 0} | (settings or {}), **options
        )

    return make
