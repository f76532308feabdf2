"""Writing, running and keeping tasks."""

import json
import re

from playwright.sync_api import expect

from console.driving import button, download, go_to, look_all_ways, open_tab, run
from console.pages import MARKUP
from harness.gateway import DEMO_URL
from harness.model import Reply, call

ADDED_BY_THE_GATEWAY = ("name", "version", "subject", "created_at", "updated_at", "next_run_at")


def definition_of(key, name):
    task = key.http.get(f"/api/tasks/{name}").raise_for_status().json()
    return {field: value for field, value in task.items() if field not in ADDED_BY_THE_GATEWAY}


def add(page, noun, number):
    """Adds an item to a list of the editor, whose first field then has the focus."""
    button(page, f"Add a {noun.lower()}").click()
    return page.get_by_role("group", name=f"{noun} {number}")


def import_task(page, name, content):
    with page.expect_file_chooser() as chooser:
        button(page, "Import").click()
    chooser.value.set_files({"name": name, "mimeType": "application/json", "buffer": content})


def test_a_task_is_written_in_the_form_and_run_and_its_webhook_is_sent_again(page, key, site):
    site.pages["/hook"] = (410, "", {})
    go_to(page, "Tasks")
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    page.get_by_role("link", name="New task").click()
    page.get_by_label("Task's name").fill("sign-up")
    page.get_by_label("Intent").fill("click Submit")
    page.get_by_label("Wait for a yes").check()
    page.get_by_label("Question").fill("Sign up ${name}?")
    step = add(page, "Step", 2)
    page.keyboard.type("fill Name with ${name}")
    step.get_by_label("Page to open first").fill(f"{site.url}/form")
    button(step, "Move up").click()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text('"${name}" is neither in "parameters"')

    add(page, "Parameter", 1)
    page.keyboard.type("name")
    age = add(page, "Parameter", 2)
    page.keyboard.type("age")
    age.get_by_label("Type").select_option(label="Whole number")
    age.get_by_label("Default").fill("36")
    age.get_by_label("Required").uncheck()
    secret = add(page, "Secret", 1)
    for words in ("PASSWORD", "example.com", "made-up horse"):
        page.keyboard.type(words)
        page.keyboard.press("Tab")
    page.get_by_label("Saved login").fill("shop")
    page.get_by_label("Run on a schedule").check()
    page.get_by_label("When, as cron").fill("0 7 29 2 *")
    page.get_by_label("Time zone").fill("Europe/Oslo")
    page.get_by_role("region", name="Schedule").get_by_label("name").fill("Grace")
    page.get_by_label("Tell a server").check()
    page.get_by_label("Webhook's address").fill(f"{site.url}/hook")
    look_all_ways(page, "editor")
    secret.get_by_label("Name").press("Enter")
    expect(page.get_by_label("shown only this once")).to_have_value(re.compile("^whsec_"))
    look_all_ways(page, "webhook-secret")
    button(page, "I have copied it").click()
    assert definition_of(key, "sign-up") == {
        "steps": [
            {"intent": "fill Name with ${name}", "url": f"{site.url}/form"},
            {"intent": "click Submit", "approval": "Sign up ${name}?"},
        ],
        "parameters": {
            "type": "object",
            "properties": {"name": {"type": "string"}, "age": {"type": "integer", "default": 36}},
            "required": ["name"],
        },
        "secrets": {"PASSWORD": {"domains": ["example.com"]}},
        "profile": "shop",
        "schedule": {"cron": "0 7 29 2 *", "time_zone": "Europe/Oslo", "input": {"name": "Grace"}},
        "webhook": {"url": f"{site.url}/hook"},
    }

    page.get_by_label("name", exact=True).fill(MARKUP)
    page.get_by_label("age", exact=True).fill("41")
    look_all_ways(page, "task")
    button(page, "Run").click()
    expect(page.locator(".approval")).to_contain_text(MARKUP)
    look_all_ways(page, "run-waiting")
    assert site.submissions == []
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.get_by_role("region", name="Steps")).to_contain_text('Clicked button "Submit"')
    look_all_ways(page, "run")
    assert key.items("/api/runs")[0]["input"] == {"name": MARKUP, "age": 41}
    page.get_by_role("link", name="ses_").click()
    expect(page.locator(".turn")).to_have_count(2)

    go_to(page, "Tasks")
    expect(page.get_by_role("row", name="sign-up")).to_contain_text("Feb 29")
    look_all_ways(page, "tasks")
    open_tab(page, "Runs")
    expect(page.get_by_role("row", name="completed")).to_contain_text(MARKUP)
    look_all_ways(page, "runs")
    open_tab(page, "Webhooks")
    delivery = page.get_by_role("row", name="run.completed")
    expect(delivery).to_contain_text("HTTP 410")
    site.pages["/hook"] = "Thanks"
    button(delivery, "Send again").click()
    expect(delivery).to_contain_text("delivered")
    delivery.get_by_text("1 earlier").click()
    expect(delivery.get_by_text("HTTP 410")).to_be_visible()
    look_all_ways(page, "webhooks")


def test_editing_keeps_what_the_form_does_not_know_and_a_task_travels_as_a_file(page, key):
    task = {
        "description": f"{MARKUP}\nA second line",
        "locale": "nb-NO",
        "instructions": "Be brief.",
        "parameters": {
            "title": "An order",
            "properties": {
                "size": {"enum": [1, 2], "default": 2},
                "note": {"type": ["string", "null"], "maxLength": 9, "default": ""},
                "tags": {"type": "array", "items": {"type": "string"}},
            },
        },
        "steps": [{"intent": "press Tab", "timeout_s": 20, "replay": False, "approval": True, "name": "tab"}],
        "secrets": {"PASSWORD": {"value": "made-up horse", "domains": ["example.com"]}},
        "schedule": {"cron": "0 7 29 2 *", "missed": "run", "input": {"tags": ["a"]}},
    }
    key.http.put("/api/tasks/order", json=task).raise_for_status()
    before = definition_of(key, "order")
    page.goto(f"{key.url}/#/tasks/order")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Intent").fill("press Enter")
    button(page, "Save").click()
    expect(page.locator(".page-head")).to_contain_text("Version 2")
    changed = before | {"steps": [before["steps"][0] | {"intent": "press Enter"}]}
    assert definition_of(key, "order") == changed

    page.get_by_role("link", name="Version 1").click()
    expect(page.get_by_text("This is an earlier version")).to_be_visible()
    name, exported = download(page, "Export")
    assert (name, json.loads(exported)) == ("order.json", {"name": "order"} | before)
    page.get_by_role("link", name="Edit from this version").click()
    button(page, "Save").click()
    expect(page.locator(".page-head")).to_contain_text("Version 3")
    assert definition_of(key, "order") == before

    go_to(page, "Tasks")
    import_task(page, "rows.json", b"[1, 2]")
    expect(page.get_by_role("alert")).to_contain_text("rows.json is no task")
    for encoding in ("utf-16", "cp1252"):
        import_task(page, f"{encoding}.json", '{"steps": [{"intent": "click Café"}]}'.encode(encoding))
        expect(page.get_by_role("alert")).to_contain_text(f"{encoding}.json is not UTF-8")
    import_task(page, name, exported.decode().encode("utf-8-sig"))
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("There is a task order already")
    page.get_by_label("Task's name").fill("copy")
    button(page, "Save").click()
    expect(page.get_by_text("until these secrets have a value: PASSWORD")).to_be_visible()
    look_all_ways(page, "missing-secret")
    page.get_by_role("link", name="Give them").click()
    page.get_by_label("Value", exact=True).fill("another horse")
    look_all_ways(page, "editor-again")
    button(page, "Save").click()
    expect(button(page, "Run")).to_be_visible()
    assert definition_of(key, "copy") == before
    button(page, "Delete").click()
    button(page, "Delete for good?").click()
    expect(page.locator("tbody a")).to_have_text(["order"])
    page.go_back()
    expect(page.get_by_text("This task cannot be shown")).to_be_visible()


def test_typed_values_start_a_run_whose_first_step_waits_with_no_session(page, key):
    properties = {
        "colour": {"enum": ["Red", "Green"]},
        "day": {"type": "string", "format": "date", "title": "Delivery day", "description": "Not a Sunday"},
        "gift": {"type": "boolean"},
        "price": {"type": "number"},
        "tags": {"type": "array"},
        "time": {"type": "string", "format": "date-time"},
        "unused": {"type": "string"},
        "zip": {"type": "string", "pattern": "^[0-9]{4}$"},
    }
    task = {"parameters": {"properties": properties}, "steps": [{"intent": "press Tab", "approval": True}]}
    key.http.put("/api/tasks/order", json=task).raise_for_status()
    page.goto(f"{key.url}/#/tasks/order")
    page.get_by_label("colour").select_option(label="Green")
    page.get_by_label("gift").select_option(label="No")
    typed = {
        "Delivery day": "2031-11-20",
        "price": "1.5",
        "tags": "[a",
        "time": "2031-11-20T14:05",
        "zip": "x",
    }
    for label, text in typed.items():
        page.get_by_label(label, exact=True).fill(text)
    button(page, "Run").click()
    expect(page.get_by_role("alert")).to_contain_text("“tags” is not JSON")
    page.get_by_label("tags").fill('["a"]')
    button(page, "Run").click()
    expect(page.get_by_role("alert")).to_contain_text("does not match the pattern")
    look_all_ways(page, "typed-values")
    page.get_by_label("zip").fill("0150")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("waiting")
    [waiting] = key.items("/api/runs")
    assert waiting["session_id"] is None
    assert waiting["input"] == {
        "colour": "Green",
        "day": "2031-11-20",
        "gift": False,
        "price": 1.5,
        "tags": ["a"],
        "time": page.evaluate("new Date(2031, 10, 20, 14, 5).toISOString()"),
        "zip": "0150",
    }

    go_to(page, "Approvals")
    expect(page.locator(".approval + p")).to_have_text(f"In the run {waiting['run_id'][:10]}… of order")
    look_all_ways(page, "run-approval")
    page.get_by_role("link", name="run_").click()
    button(page, "Cancel run").click()
    expect(page.get_by_role("status")).to_have_text("cancelled")
    expect(page.locator(".approval")).to_have_count(0)
    button(page, "Delete").click()
    button(page, "Delete for good?").click()
    expect(page.get_by_text("No runs yet")).to_be_visible()


def test_a_runs_page_shows_its_error_or_its_output(page, key, model):
    schema = {"type": "object", "properties": {"note": {"type": "string"}}}
    task = {"steps": [{"intent": "find the order", "output_schema": schema}]}
    key.http.put("/api/tasks/order", json=task).raise_for_status()
    model.script(Reply(call("task_failed", reason=MARKUP)), json.dumps({"note": MARKUP}))
    page.goto(f"{key.url}/#/tasks/order")
    button(page, "Run").click()
    expect(page.locator("#view .problem:visible")).to_have_text(MARKUP)
    page.go_back()
    button(page, "Run").click()
    expect(page.get_by_role("region", name="Output")).to_contain_text(f'"note": "{MARKUP}"')
    look_all_ways(page, "run-output")


def test_one_press_saves_a_session_as_a_task_and_a_key_can_read_its_subjects(page, key):
    run(page, 'fill Name with "Ada" and click Submit', DEMO_URL)
    expect(button(page, "Save as task")).to_be_visible()
    look_all_ways(page, "finished-session")
    button(page, "Save as task").click()
    expect(page.get_by_label("value1")).to_have_value("Ada")
    page.get_by_label("value1").fill("Grace")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Steps")).to_contain_text('with "Grace"')

    task = {"steps": [{"intent": "press Tab"}]}
    key.new_token("a&b/c").http.put("/api/tasks/theirs", json=task).raise_for_status()
    go_to(page, "Tasks")
    page.get_by_role("link", name="theirs").click()
    expect(page.get_by_text("This task belongs to a&b/c")).to_be_visible()
    expect(button(page, "Run")).to_have_count(0)
