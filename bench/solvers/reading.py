"""Tasks whose answer is somewhere in the page's text."""

import operator
import re

from .episode import solves

OPERATORS = {"+": operator.add, "-": operator.sub, "x": operator.mul}


def answer(task, text):
    task.submit((next(box for box in task.page.all("textbox") if not box.detail("value")), text))


@solves("copy-paste", "copy-paste-2")
def copy(task):
    number = re.search(r"\d", task.goal)
    sources = [box for box in task.page.all("textbox") if box.detail("value")]
    answer(task, sources[int(number[0]) - 1 if number else 0].detail("value"))


@solves("scroll-text")
def end_of_long_text(task):
    words = task.read(task.page.first("textbox")).split()
    answer(task, words[-1 if "last" in task.goal else 0].strip("."))


def scroll_to_end(task, area, direction):
    while not re.search(r"the (top|bottom)\.", task.call("scroll", direction=direction, target=area.ref)):
        pass


@solves("scroll-text-2")
def scroll(task):
    scroll_to_end(task, task.page.first("textbox"), "up" if "top" in task.goal else "down")
    task.submit()


@solves("sign-agreement")
def sign(task):
    *name, button = re.findall(r'"(.*?)"', task.goal) or ["Cancel"]
    if name:
        scroll_to_end(task, task.page.first("textbox"), "down")
        task.fill(("Name", name[0]))
    task.click(button)


@solves("find-word")
def nth_word(task):
    words, number = task.page[1].name.split(), re.search(r"\d+", task.goal)
    answer(task, re.sub(r"\W", "", words[int(number[0]) - 1 if number else -1]))


@solves("read-table", "read-table-2")
def table(task):
    values = {row.name: row.quoted[0] for row in task.page.all("row")}
    task.submit(
        *((box, values[box.name or task.wants("value of (.*) into")]) for box in task.page.all("textbox"))
    )


@solves("text-transform")
def distorted_text(task):
    task.submit((task.page.first("textbox"), task.page[1].name.replace(" ", "")))


@solves("simple-arithmetic")
def arithmetic(task):
    left, sign, right, _ = task.page[1].name.split()
    task.submit((task.page.first("textbox"), str(OPERATORS[sign](int(left), int(right)))))


@solves("simple-algebra")
def algebra(task):
    left, sign, right, _, total = task.page[1].name.split()

    def holds(x):
        return OPERATORS[sign](*(x if term == "x" else int(term) for term in (left, right))) == int(total)

    task.submit((task.page.first("textbox"), str(next(filter(holds, range(-300, 300))))))
