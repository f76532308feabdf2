"""Controls that a page draws itself: jQuery UI, Selectric and Quill."""

import calendar
import re

from .episode import solves


def pick_date(task, field, date):
    month, day, year = map(int, date.split("/"))
    heading = re.search(rf"({'|'.join(calendar.month_name[1:])})\s(\d{{4}})", task.click(field).text)
    months = 12 * (year - int(heading[2])) + month - list(calendar.month_name).index(heading[1])
    for _ in range(abs(months)):
        task.click("Next" if months > 0 else "Prev")
    task.click(str(day))


@solves("choose-date", "choose-date-easy", "choose-date-medium", "choose-date-nodelay")
def date_picker(task):
    pick_date(task, task.page.first("textbox"), task.wants(r"(\d+/\d+/\d+)"))
    task.submit()


@solves("use-autocomplete", "use-autocomplete-nodelay")
def autocomplete(task):
    start, end = [*re.findall(r'"(.*?)"', task.goal), ""][:2]
    offered = task.press("Tags", text=start).all("clickable")
    task.click(next(item for item in offered if item.name.startswith(start) and item.name.endswith(end)))
    task.submit()


@solves("use-spinner")
def spinner(task):
    task.submit((task.page.first("spinbutton"), task.wants(r"(-?\d+)")))


def slide(task, handle, wanted):
    """These sliders have no role, and show their value beside them."""
    steps = int(wanted) - int(task.page.after(handle)[0].name)
    if steps:
        task.press(handle, keys=" ".join(["ArrowRight" if steps > 0 else "ArrowLeft"] * abs(steps)))


@solves("use-slider", "use-slider-2")
def sliders(task):
    for handle, value in zip(task.page.all(hint="slider"), re.findall(r"-?\d+", task.goal), strict=True):
        slide(task, handle, value)
    task.submit()


@solves("form-sequence")
def slider_and_checkbox(task):
    value, box = task.wants(r"(-?\d+) with the slider, click the (\d)")
    slide(task, task.page.first(hint="slider"), value)
    task.submit((task.look().all("checkbox")[int(box) - 1], True))


@solves("form-sequence-3")
def drawn_dropdown(task):
    option, button = task.wants(r'Choose (.*) from.*"(.*)"')
    task.fill((task.page.first("clickable"), option))
    task.click(button)


@solves("drag-box")
def box_into_box(task):
    task.drag("s", "L")
    task.submit()


@solves("drag-items")
def reorder(task):
    items = task.page.all("clickable")
    name, place = task.wants(r"Drag (\S+) (.*)\.")
    at = [item.name for item in items].index(name)
    number = re.search(r"\d", place)
    places = {
        "to the top": 0,
        "to the bottom": -1,
        "up by one position": at - 1,
        "down by one position": at + 1,
    }
    task.drag(items[at], items[int(number[0]) - 1 if number else places[place]])


@solves("drag-items-grid")
def reorder_grid(task):
    items = task.page.all("clickable")
    name, place = task.wants(r"Drag (\S+) (.*)\.")
    at = [item.name for item in items].index(name)
    if "by one" in place:
        goal = at + {"up": -3, "down": 3, "left": -1, "right": 1}[place.split()[0]]
    else:
        goal = 4 + 3 * (("bottom" in place) - ("top" in place)) + ("right" in place) - ("left" in place)
    task.drag(items[at], items[goal])


@solves("drag-sort-numbers")
def sort_by_dragging(task):
    for at, wanted in enumerate(sorted(int(item.name) for item in task.page.all("clickable"))):
        items = task.look().all("clickable")[at:]
        if int(items[0].name) != wanted:
            task.drag(next(item for item in items if int(item.name) == wanted), items[0])
    task.submit()
