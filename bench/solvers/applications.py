"""Small applications that take several steps."""

import re

from .episode import Lines, solves
from .widgets import pick_date


@solves(
    "email-inbox",
    "email-inbox-delete",
    "email-inbox-forward",
    "email-inbox-important",
    "email-inbox-noscroll",
    "email-inbox-reply",
    "email-inbox-star-reply",
)
def email(task):
    sender = task.wants(r"email by (\S+)")
    mail = next(line for line in task.page.all("clickable") if line.name.startswith(f"{sender} "))
    if icon := re.search(r"the (trash|star) icon", task.goal):
        task.click(task.page.after(mail).first(hint=icon[1]))
        return
    task.click(mail)
    replies = "reply" in task.goal
    form = task.click("Reply" if replies else "Forward")
    task.fill((form.first("textbox"), task.wants(r'"(.*)"' if replies else r"email to (.*)\.")))
    task.click(form.first(hint="send"))


@solves("social-media", "social-media-all", "social-media-some")
def social_media(task):
    user, action = task.wants(r"(@\w+)"), task.wants(r'"(.*)"')
    posts = [line for line in task.page.after(task.page[0]).all("text") if user in line.name.split()]
    count = re.search(r"(\d+) post", task.goal)
    if "Submit" in task.goal:
        for post in posts[: int(count[1]) if count else None]:
            task.click(task.page.after(post).first(hint=action.lower()))
        task.submit()
    elif action in ("Reply", "Retweet", "Like"):
        task.click(task.page.after(posts[0]).first(hint=action.lower()))
    else:
        menu = task.click(task.page.after(posts[0]).first(hint="more"))
        task.click(next(item for item in menu.all("clickable") if item.name.startswith(action)))


@solves("search-engine")
def search(task):
    words, number = task.wants(r'enter "(.*?)".* (\d+).. search result')
    task.fill((task.page.first("textbox"), words))
    task.click("Search")
    page, place = divmod(int(number) - 1, 3)
    if page:
        task.click(str(page + 1))
    task.click(task.look().all("link")[place])


@solves("phone-book")
def phone_book(task):
    name, wanted = task.wants(r"Find (\S+) .* their (\w+)")
    shown = task.page
    while not shown.all("heading", name):
        task.click(">")
        shown = task.look()
    task.click(shown.after(shown.first("text", f"{wanted.capitalize()}:"))[0])


@solves("order-food")
def order_food(task):
    if "one of each" in task.goal:
        dishes = [task.page.first("text", name) for name in task.wants(r": (.*)").split(", ")]
    else:
        count, kind = task.wants(r"(\d+) items that are (.*)")
        dishes = [task.page.first("img", kind)] * int(count)
    for dish in dishes:
        task.click(task.page.after(dish).first("clickable", "+"))
    task.click("Order!")


def book_best(task, offers):
    durations = [
        60 * int(hours) + int(minutes) for hours, minutes in re.findall(r"(\d+)h (\d+)m", offers.text)
    ]
    buttons = [button for button in offers.all("button") if "$" in button.name]
    prices = [int(button.name.split("$")[1]) for button in buttons]
    measures = durations if re.search("shortest|longest", task.goal) else prices
    task.click(buttons[measures.index((min if re.search("shortest|cheapest", task.goal) else max)(measures))])


@solves("buy-ticket")
def buy_ticket(task):
    book_best(task, task.page)


@solves("book-flight", "book-flight-nodelay")
def book_flight(task):
    *places, date = task.wants(r"from: (.*) to: (.*) on (.*)\.")
    for field, place in zip(("From", "To"), places, strict=True):
        offered = task.press(field, text=place).all("clickable")
        task.click(next(item for item in offered if f"({place})" in item.name or item.name.startswith(place)))
    pick_date(task, "Departure Date", date)
    book_best(task, task.click("Search"))


@solves("terminal")
def terminal(task):
    extension = re.search(r"extension (\.\S+)", task.goal)
    task.click("terminal")
    shown = Lines(task.call("press", text="ls\n"))
    files = shown.after(shown.first(name="user$ ls"))[0].name.split()
    wanted = next(file for file in files if (file.endswith(extension[1]) if extension else "." not in file))
    task.call("press", text=f"rm {wanted}\n")
