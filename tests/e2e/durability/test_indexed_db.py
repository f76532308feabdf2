"""IndexedDB outlasts a sandbox and goes with a saved login, at the cost of only what changed."""

import json

from browser.driving import Browser
from durability.restarting import restart
from harness.waiting import wait_until

DATABASE = """<script>
const done = (request) => new Promise((resolve, reject) => {
  request.onsuccess = request.oncomplete = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});
const opening = indexedDB.open("app", 7);
opening.onupgradeneeded = () => opening.result
    .createObjectStore("notes", {keyPath: "id", autoIncrement: true})
    .createIndex("by_tag", "tags", {multiEntry: true});
const opened = done(opening);
async function edit(work) {
  const change = (await opened).transaction("notes", "readwrite");
  work(change.objectStore("notes"));
  await done(change);
}
const read = async (work) => done(work((await opened).transaction("notes").objectStore("notes")));
function noise(length) {
  const bytes = new Uint8Array(length);
  for (let at = 0; at < length; at += 65536) crypto.getRandomValues(bytes.subarray(at, at + 65536));
  return bytes;
}
</script>"""


def value_of(browser, script):
    return browser.result("evaluate", script=script)["structuredContent"]["value"]


def test_values_indexes_and_keys_come_back_and_go_with_a_saved_login(gateway, server):
    before = gateway.state_parts()
    browser = Browser(gateway, server, profile="notes")
    browser.show(DATABASE)
    browser.evaluate(
        script="""
        const key = await crypto.subtle.generateKey({name: "HMAC", hash: "SHA-256"}, false, ["sign"]);
        const signed = new Uint8Array(await crypto.subtle.sign("HMAC", key, new Uint8Array(1)));
        await edit((notes) => {
          notes.add({tags: ["a", "b"], day: new Date(5), file: new File(["token-" + 4471], "a.txt"),
                     key, signed, map: new Map([[1n, new Set([2])]])});
          notes.add({});
          notes.delete(2);
        })"""
    )
    check = """const note = await read((notes) => notes.index("by_tag").get("b"));
        const signed = new Uint8Array(await crypto.subtle.sign("HMAC", note.key, new Uint8Array(1)));
        await edit((notes) => notes.add({}));
        return [(await opened).version, note.day.getTime(), note.file.name, await note.file.text(),
                [...note.map.get(1n)], `${signed}` === `${note.signed}`,
                await read((notes) => notes.getAllKeys())]"""
    kept = [7, 5, "a.txt", "token-4471", [2], True]
    restart(browser, "chromium")
    assert value_of(browser, check) == [*kept, [1, 3]]
    restart(browser)
    assert value_of(browser, check) == [*kept, [1, 3, 4]]

    later = Browser(gateway, server, profile="notes")
    gateway.http.delete(f"/api/sessions/{browser.session_id}").raise_for_status()
    later.open("page")
    assert value_of(later, check) == [*kept, [1, 3, 4, 5]]
    assert not set(gateway.files_holding("token-4471")) & set(gateway.files_holding("indexeddb"))
    gateway.http.delete(f"/api/sessions/{later.session_id}").raise_for_status()
    gateway.http.delete("/api/profiles/notes").raise_for_status()
    assert gateway.state_parts().keys() <= before.keys()


def test_a_large_database_is_sent_once_and_one_past_the_limit_is_told(browser, server):
    gateway = browser.gateway
    browser.show(f"""{DATABASE}<button onclick="edit((notes) => notes.add({{}}))">Add</button>""")
    browser.evaluate(
        script="await edit((notes) => { for (let n = 0; n < 8; n++) notes.add({bytes: noise(1e6)}) })"
    )
    wait_until(lambda: sum(gateway.state_parts().values()) > 8e6, "it is stored")
    parts = gateway.state_parts()
    browser.click("Add")
    wait_until(lambda: gateway.state_parts() != parts, "the change is stored")
    assert sum(size for name, size in gateway.state_parts().items() if name not in parts) < 20_000
    restart(browser)
    assert value_of(browser, "return await read((notes) => notes.count())") == 9

    huge = "new Blob(Array(128).fill(new Blob([new Uint8Array(2 ** 20)])))"
    said = browser.evaluate(script=f"await edit((notes) => notes.add({{blob: {huge}}}))")
    assert "too large to outlast a suspend or a crash" in said + browser.snapshot()
    restart(browser)
    assert f"The IndexedDB of {json.dumps(server.url)} was lost, as the limit" in browser.refuses.click("Add")
    assert value_of(browser, "return await read((notes) => notes.count())") == 0


def test_local_storage_past_the_limit_costs_only_the_largest_site(browser, server):
    other = f"http://localhost:{server.port}"
    browser.show("<button>Go</button>")
    browser.evaluate(script="localStorage.token = 'kept'")
    browser.navigate(url=f"{other}/page")
    # As JSON, each of these takes six bytes.
    said = browser.evaluate(script="localStorage.small = 1; localStorage.cache = '\\x01'.repeat(1.5e6); 0")
    warning = f"The local storage of {json.dumps(other)} is too large"
    wait_until(lambda: warning in said or warning in browser.snapshot(), "a result warns of it")
    restart(browser, "agent")
    assert "the limit for all sites' local storage is 8 MiB" in browser.refuses.click("Go")
    assert value_of(browser, "localStorage.length") == 0
    browser.open("page")
    assert value_of(browser, "localStorage.token") == "kept"
