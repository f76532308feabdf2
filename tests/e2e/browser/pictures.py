"""Looking at screenshots as a model would."""

import base64
import io
import re

from PIL import Image, ImageChops

RED_SQUARE = """<div style="position:absolute;left:70vw;top:TOP;width:24px;height:24px;background:red"
    onmouseup="document.title += ' ' + event.type"></div>"""


def pictures_in(result):
    """They must be of a size that no model API shrinks."""
    assert not result["isError"], result
    pictures = [Image.open(io.BytesIO(base64.b64decode(block["data"]))) for block in result["content"][1:]]
    assert all(max(one.size) <= 1568 and one.width * one.height <= 1_153_000 for one in pictures)
    return pictures


def red_point(picture):
    """The middle of what is red, or None."""
    red, green, _ = picture.convert("RGB").split()
    box = ImageChops.subtract(red, green).point(lambda gap: 255 * (gap > 180)).getbbox()
    return box and {"x": (box[0] + box[2]) // 2, "y": (box[1] + box[3]) // 2}


def check_points(browser):
    """A point of a screenshot is where a click or a drag lands, and a tile's is where its result says."""
    browser.show(f"<body style='margin:0;height:250vh'>{RED_SQUARE.replace('TOP', '120vh')}")
    browser.scroll(direction="down")
    [screen] = pictures_in(browser.result("screenshot"))
    point = red_point(screen)
    browser.click(**point)
    browser.result("drag", **{"from": "5,5", "to": "{x},{y}".format(**point)})
    assert browser.title == "pending mouseup mouseup"

    result = browser.result("screenshot", full_page=True)
    tiles = pictures_in(result)
    left, top = map(int, re.search(r"point (-?\d+), (-?\d+)", result["content"][0]["text"]).groups())
    index, found = next((index, red_point(tile)) for index, tile in enumerate(tiles) if red_point(tile))
    assert abs(left + found["x"] - point["x"]) < 12
    assert abs(top + index * tiles[0].height + found["y"] - point["y"]) < 12
    return screen.size
