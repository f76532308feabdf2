from harness.model import Reply, click, fill

NAME = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
LITERAL = "fill Name with ${name} and click Submit"
IN_WORDS = "sign me up as ${name}"


def script_sign_up(model, name):
    model.script(Reply(fill("Name", name), click("Submit")), "Signed up.")


class Owner:
    """A caller with the task `sign-up`, on the site's form."""

    def __init__(self, caller, site):
        self.caller, self.site = caller, site

    @property
    def http(self):
        return self.caller.http

    @property
    def names(self):
        return [submission["name"] for submission in self.site.submissions]

    def step(self, intent=LITERAL, **fields):
        return {"intent": intent, "url": f"{self.site.url}/form"} | fields

    def put(self, *steps, **fields):
        body = {"parameters": NAME, "steps": list(steps) or [self.step()]} | fields
        return self.answer_to("PUT", "/api/tasks/sign-up", json=body)

    def answer_to(self, method, path, **options):
        response = self.http.request(method, path, **options)
        assert response.is_success, response.text
        return response.json()

    def run(self, name="Ada", wait_s=60):
        return self.answer_to(
            "POST", "/api/tasks/sign-up/runs", json={"input": {"name": name}, "wait_s": wait_s}
        )

    def batch(self, names, **query):
        rows = {"inputs": [{"name": name} for name in names]}
        return self.answer_to("POST", "/api/tasks/sign-up/batches", json=rows, params={"wait_s": 80} | query)

    def post(self, thing, action, **body):
        return self.answer_to("POST", f"{path_of(thing)}/{action}", json=body)

    def look(self, thing, wait_s=0):
        return self.answer_to("GET", path_of(thing), params={"wait_s": wait_s})

    def end_of(self, thing):
        return self.look(thing, 80)

    def rows(self, batch, **query):
        return self.answer_to("GET", f"{path_of(batch)}/results", params=query)["items"]


def path_of(thing):
    return f"/api/runs/{thing['run_id']}" if "run_id" in thing else f"/api/batches/{thing['batch_id']}"


def counts_of(batch):
    return {status: count for status, count in batch["counts"].items() if count and status != "total"}
