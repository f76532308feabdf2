"""Screenshots: their points can be clicked, and a long page comes in parts that a model can read."""

import pytest

from browser.driving import Browser, cursors
from browser.pictures import RED_SQUARE, check_points, pictures_in, red_point


def test_a_long_page_comes_as_tiles(browser):
    browser.show(f"<body style='margin:0;height:6500px'>{RED_SQUARE.replace('TOP', '6400px')}")
    first = browser.result("screenshot", full_page=True)
    [cursor] = cursors(first["content"][0]["text"])
    rest = browser.result("screenshot", full_page=True, cursor=cursor)
    tiles = pictures_in(first) + pictures_in(rest)
    assert (len(pictures_in(first)), sum(tile.height for tile in tiles)) == (6, 6500)
    assert red_point(tiles[-1])
    assert not cursors(rest["content"][0]["text"])
    assert "past the end" in browser.refuses.screenshot(full_page=True, cursor="9000")


def test_an_area_that_scrolls_in_place_of_the_page_is_gone_through(browser):
    browser.show(f"""<main aria-label=Feed style="position:fixed;inset:0;overflow:auto">
        <div style="height:1500px"></div>{RED_SQUARE.replace("TOP", "1400px")}</main>""")
    result = browser.result("screenshot", full_page=True)
    pictures = pictures_in(result)
    assert 'scrolling main "Feed"' in result["content"][0]["text"]
    assert (red_point(pictures[0]), bool(red_point(pictures[-1]))) == (None, True)
    assert "scrolled=0%" in browser.snapshot()
    assert "scrolls by itself" in browser.screenshot(target="Feed")


@pytest.mark.sandbox_only("the user sizes their own window")
def test_a_large_window_gives_smaller_pictures_whose_points_still_hold(browser):
    large = Browser(browser.gateway, browser.server, viewport={"width": 1920, "height": 1080})
    assert check_points(large) == (1430, 804)


def test_a_hidden_scrolling_area_is_not_said_to_hide_a_part(browser):
    area = '<div style="height:50px;overflow:auto;position:fixed;{}"><p style=height:200px>Log</p></div>'
    browser.show(f"<p style=height:2000px>Page</p>{area.format('left:100%')}")
    assert "scrolls by itself" not in browser.screenshot(full_page=True)
    browser.show(f"<p style=height:2000px>Page</p>{area.format('left:0;top:99px')}")
    assert "scrolls by itself" in browser.screenshot(full_page=True)


def test_a_chart_is_pictured_once_it_has_grown(browser):
    browser.show("""<button onclick=grow(0)>Draw</button><canvas id=chart width=400 height=200></canvas>
        <script>const pen = chart.getContext('2d');
        function grow(step) {
          pen.fillStyle = step < 30 ? 'blue' : 'red';
          pen.fillRect(0, 0, step * 12, 200);
          if (step < 30) requestAnimationFrame(() => grow(step + 1));
        }</script>""")
    browser.click("Draw")
    assert red_point(pictures_in(browser.result("screenshot"))[0])


def test_a_picture_of_the_full_page_leaves_its_layout_as_it_was(browser):
    browser.show("""<body style=height:2000px>
        <div style="float:right;width:40px;height:40px;background:red"></div>""")
    before = red_point(pictures_in(browser.result("screenshot"))[0])
    browser.screenshot(full_page=True)
    assert before
    assert red_point(pictures_in(browser.result("screenshot"))[0]) == before


def test_a_target_that_an_area_cuts_off_is_pictured_whole(browser):
    browser.show("""<main style="height:300px;overflow:auto"><div style=height:270px></div>
        <button aria-label=Swatch
        style="display:block;width:40px;height:40px;border:0;background:red"></button>""")
    [picture] = pictures_in(browser.result("screenshot", target="Swatch"))
    assert picture.convert("RGB").getpixel((10, picture.height - 4))[1] < 60


def test_tall_alone_says_what_it_needs(browser):
    browser.show("<p>Page")
    assert '"tall" needs "full_page"' in browser.screenshot(tall=True)
