import pytest

from browser import CHROMIUM, Browser


@pytest.fixture(scope="session")
def only_browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH, or NACRE_CHROMIUM")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def browser(only_browser):
    """A test also fails if a script has an error, or the page asks the network for anything."""
    only_browser.problems.clear()
    yield only_browser
    assert only_browser.problems == []
