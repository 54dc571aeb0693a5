import os

import pytest


def missing(reason):
    """A user may lack a tool; continuous integration may not."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
