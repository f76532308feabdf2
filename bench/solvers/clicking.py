"""Buttons, links, tabs, menus and dialogs."""

import re

from .episode import Lines, solves


@solves("click-test")
def only_button(task):
    task.click(task.page.first("button"))


@solves("click-test-2", "click-test-transfer", "click-button-sequence")
def buttons_in_capitals(task):
    for name in re.findall(r"ONE|TWO", task.goal):
        task.click(name)


@solves("click-button", "unicode-test")
def named_button(task):
    task.click(task.page.first("button", task.wants(r'"(.*)"')))


@solves("click-link")
def named_link(task):
    task.click(task.page.first("clickable", task.wants(r'"(.*)"')))


@solves("click-dialog", "click-dialog-2")
def dialog_button(task):
    name = task.wants(r'"(.*)"')
    task.click("Close" if name == "x" else name)


@solves("click-tab")
def named_tab(task):
    task.click(task.page.first("tab", task.wants(r"(Tab #\d)")))


@solves("click-collapsible", "click-collapsible-nodelay")
def expand_and_submit(task):
    task.click(task.page.first("tab"))
    task.click(task.page.first("tab", "Submit"))


@solves(
    "click-tab-2",
    "click-tab-2-easy",
    "click-tab-2-medium",
    "click-tab-2-hard",
    "click-collapsible-2",
    "click-collapsible-2-nodelay",
)
def link_in_some_section(task):
    name, shown, sections = task.wants(r'"(.*)"'), task.page, iter(task.page.all("tab"))
    while not shown.all("clickable", name):
        shown = task.click(next(sections))
        if shown.all("clickable", "START"):  # the medium task ends as soon as the right tab opens
            return
    task.click(shown.first("clickable", name))


@solves("click-menu")
def nested_menu(task):
    *path, last = task.wants(r"Select (.*)").split(">")
    shown = task.page
    for name in path:
        shown = Lines(task.call("hover", target=shown.first("menuitem", name).ref))
    task.click(shown.first("menuitem", last))


@solves("click-pie", "click-pie-nodelay")
def pie_menu(task):
    name = task.wants(r'"(.*)"')
    task.click("+")
    task.click(task.look().first("clickable", name))


@solves("navigate-tree")
def file_tree(task):
    name, shown = task.wants(r'"(.*)"'), task.page
    while not shown.all("clickable", name):
        task.click(shown.first(hint="expandable"))
        shown = task.look()
    task.click(shown.all("clickable", name)[-1])


@solves("focus-text", "focus-text-2")
def focus(task):
    number = re.search(r"\d", task.goal)
    task.click(task.page.all("textbox")[int(number[0]) - 1 if number else 0])


@solves("find-greatest")
def greatest_card(task):
    cards = range(len(task.page.all("clickable")))

    def show(card):
        task.click(task.look().all("clickable")[card])
        return int(task.look().all("clickable")[card].name)

    best = max(cards, key=show)
    if best != cards[-1]:
        show(best)
    task.submit()


@solves("odd-or-even")
def odd_or_even(task):
    for odd in task.page.all("button", "Odd"):
        number, even = task.page.after(odd)[:2]
        task.click(odd if int(number.name) % 2 else even)
    task.submit()


@solves("generate-number")
def generate(task):
    bound = re.search(r"\d+", task.goal)

    def fits(number):
        if bound:
            return number > int(bound[0]) if "greater" in task.goal else number < int(bound[0])
        return number % 2 == ("odd" in task.goal)

    for _ in range(60):
        shown = [int(line.name) for line in task.click("Generate").all("text") if line.name.isdigit()]
        if shown and fits(shown[0]):
            return task.submit()
    raise RuntimeError("No number that fits came up.")
