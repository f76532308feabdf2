"""A screen with two pixels for each CSS pixel, and the browser's zoom."""

import pytest

from browser.pictures import check_points
from extension.chrome import Chrome


@pytest.fixture(scope="module")
def chrome(tmp_path_factory):
    arguments = "--kiosk", "--screen-info={2560x1440 devicePixelRatio=2}", "--force-device-scale-factor=2"
    with Chrome(tmp_path_factory.mktemp("chrome"), arguments=arguments) as started:
        yield started


def test_a_point_in_a_screenshot_is_the_point_that_is_clicked(browser, chrome, tab):
    with chrome.saying_yes():
        for zoom in 1.5, 0.5:
            chrome.page.evaluate(f"chrome.tabs.setZoom({chrome.tab_id(tab)}, {zoom})")
            tab.wait_for(f"devicePixelRatio === {2 * zoom}")
            size = check_points(browser)
            assert zoom < 1 or list(size) == tab.evaluate("[innerWidth, innerHeight]")
