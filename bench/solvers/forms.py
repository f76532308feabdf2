"""Native fields."""

import re
from datetime import datetime

from .episode import solves


@solves("enter-text", "enter-text-dynamic", "enter-text-2", "enter-password")
def enter_text(task):
    text = task.wants(r'"(.*)"')
    text = text.upper() if "upper case" in task.goal else text.lower() if "lower case" in task.goal else text
    task.submit(*((field, text) for field in task.page.all("textbox")))


@solves("enter-date")
def enter_date(task):
    month, day, year = task.wants(r"(\d+)/(\d+)/(\d+)")
    task.submit((task.page.first("textbox"), f"{year}-{month}-{day}"))


@solves("enter-time")
def enter_time(task):
    time = datetime.strptime(task.wants(r"(\d+:\d+ [AP]M)"), "%I:%M %p")
    task.submit((task.page.first("textbox"), f"{time:%H:%M}"))


@solves("login-user", "login-user-popup")
def log_in(task):
    values = task.wants(r'"(.*)" and the password "(.*)"')
    for name, value in zip(("Username", "Password"), values, strict=True):
        worked, _ = task.attempt("fill", fields=[{"target": name, "value": value}])
        if not worked:
            task.click("Cancel")
            task.fill((name, value))
    task.click(task.page.first("button"))


@solves("choose-list", "click-scroll-list")
def choose(task):
    names = task.wants(r"Select (.*) from the").split(", ")
    task.submit(((task.page.all("combobox") or task.page.all("listbox"))[0], names))


@solves("click-option", "click-checkboxes", "click-checkboxes-large", "click-checkboxes-transfer")
def check(task):
    names = task.wants(r"Select (.*) and click").split(", ")
    boxes = task.page.all("checkbox") + task.page.all("radio")
    task.submit(*((box, True) for box in boxes if box.name in names))


@solves("form-sequence-2")
def radio_and_text(task):
    radio, text, box = task.wants(r'(\d).. radio.*"(.*)" into the (\d)')
    task.submit(
        (task.page.all("radio")[int(radio) - 1], True), (task.page.all("textbox")[int(box) - 1], text)
    )


@solves("multi-orderings", "multi-layouts")
def movie_search(task):
    genre, director, year = task.wants(r"for (.*) movies directed by (.*) from year (\d+)")
    values = {"genre": genre, "director": director, "year": year, "date": year}
    labels = re.findall("|".join(values), task.page.after(task.page[0]).text.lower())
    task.fill(
        *((field, values[label]) for field, label in zip(task.page.all("textbox"), labels, strict=True))
    )
    task.click((task.page.all("button") + task.page.all("clickable"))[-1])


@solves("guess-number")
def guess(task):
    low, high = 0, 9
    while low <= high:
        middle = (low + high) // 2
        task.fill((task.page.first("spinbutton"), str(middle)))
        hint = re.search(r"(higher|lower) than", task.click("Submit").text)
        if not hint:
            return
        low, high = (middle + 1, high) if hint[1] == "higher" else (low, middle - 1)
