import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # One process takes a whole folder, so that its models, servers and built book are set up once.
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))
    # The book takes longest: started last, it would leave the other process idle.
    items.sort(key=lambda item: item.path.parent.name != "book")
