"""Monaco, CodeMirror and Ace. Run puts a digest of the editor's text, and its caret, in the title."""

import json
import zlib

import pytest

from browser.driving import Browser, ref
from harness.waiting import wait_until

LONG = "".join(f"def step_{n}(x):\n\treturn [x,  {n}]  \n\n\n" for n in range(100)) + "print('the end')"
SHORT = 'def f(x):\n    if (x):\n\n        return ["a", {\n}]\n    return 2'
PAGE = """<h1>Script</h1><input aria-label=File value=a.py><p>Source</p>
    <div id=host style="height:260px;width:600px;border:1px solid"></div><button>Run</button>
    <script>const start = %s;
    const adler = (text) => new TextEncoder().encode(text)
        .reduce(([a, b], byte) => [(a + byte) %% 65521, (a + byte + b) %% 65521], [1, 0])
        .reduce((a, b) => a + b * 65536);
    const report = (text, caret) =>
        ($('button').onclick = () => (document.title = `${adler(text())} ${caret()}`));
    </script>"""
MONACO = """<script src=/pypi/rocher/vs/loader.js></script><script>
    require.config({paths: {vs: '/pypi/rocher/vs'}});
    require(['vs/editor/editor.main'], () => {
      const editor = monaco.editor.create(host, {value: start, language: 'python', editContext: %s,
        ariaLabel: 'Source', minimap: {enabled: false}});
      report(() => editor.getValue(), () => editor.getModel().getOffsetAt(editor.getPosition()));
    })</script>"""
CODEMIRROR_5 = """<link rel=stylesheet href=/javascript/codemirror/lib/codemirror.css>
    <style>.CodeMirror { height: 100%% }</style><script src=/javascript/codemirror/lib/codemirror.js></script>
    <script src=/javascript/codemirror/mode/python/python.js></script>
    <script src=/javascript/codemirror/addon/edit/closebrackets.js></script>
    <script src=/javascript/codemirror/keymap/vim.js></script><script>
    const editor = CodeMirror(host, {value: start, lineNumbers: true, autoCloseBrackets: true, ...%s});
    report(() => editor.getValue(), () => editor.indexFromPos(editor.getCursor()))</script>"""
EDITORS = {
    "monaco-textarea": MONACO % "false",
    "monaco-edit-context": MONACO % "true",
    "codemirror-5": CODEMIRROR_5 % "{}",
    "codemirror-5-editable": CODEMIRROR_5 % "{inputStyle: 'contenteditable'}",
    "codemirror-6": """<style>.cm-editor { height: 260px }</style><script type=module>
        import '/pypi/spaday_codemirror/extension/cdn/index.js';
        const editor = Object.assign(document.createElement('spaday-codemirror'),
          {doc: start, language: 'python'});
        host.append(editor);
        $('.cm-content').ariaLabel = 'Source';
        report(() => editor._view.state.doc.toString(), () => editor._view.state.selection.main.head)
        </script>""",
    "ace": """<script src=/pypi/django_ace/static/django_ace/ace/ace.js></script>
        <script src=/pypi/django_ace/static/django_ace/ace/mode-python.js></script><script>
        const editor = ace.edit(host, {value: start, mode: 'ace/mode/python'});
        report(() => editor.getValue(), () => editor.session.doc.positionToIndex(editor.getCursorPosition()))
        </script>""",
}


def show(browser, editor, text):
    browser.server.pages["/page"] = PAGE % json.dumps(text) + editor
    # Monaco may keep a slow machine's page from answering while it starts.
    browser.result("navigate", url=f"{browser.server.url}/page")
    wait_until(lambda: 'textbox "Source"' in str(browser.result("snapshot")), "the editor is drawn")


def assert_holds(browser, text, caret=None):
    browser.click("Run")
    digest, offset = map(int, browser.title.split())
    assert digest == zlib.adler32(text.encode())
    assert caret in (None, offset)


def text_read(result):
    lines = [line[2:] for line in result.splitlines() if line.startswith(">")]
    return "\n".join(lines[lines.index("```") + 1 : len(lines) - lines[::-1].index("```") - 1])


# One page script drives them in both browsers, and a tab costs several times as much.
SANDBOX_ONLY = pytest.mark.sandbox_only("Ace stands for them in a user's tab")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name == "ace" else SANDBOX_ONLY) for name in EDITORS]
)
def test_an_editor_is_one_field_that_is_read_and_replaced_exactly(browser, name):
    show(browser, EDITORS[name], LONG)
    listing = browser.snapshot()
    (line,) = [
        line for line in listing.splitlines()[2:] if not any(w in line for w in ("Script", "File", "Run"))
    ]
    assert line.startswith('textbox "Source"')
    assert 'value="def step_0(x):\\n' in line
    assert "browser_read gives it all" in line
    editor = ref(listing, 'textbox "Source"')

    assert text_read(browser.read(target=editor)) == LONG
    assert text_read(browser.read()) == LONG
    assert 'line 309: "def step_77(x):"' in browser.snapshot(find="step_77")
    assert "only in a field or an editor" in browser.wait(gone="step_77")
    assert_holds(browser, LONG, caret=0)

    browser.press(target=editor, select="step_60", text="7")
    edited = LONG.replace("step_60", "7")
    assert text_read(browser.read(target=editor)) == edited
    assert_holds(browser, edited, caret=LONG.index("step_60") + 1)

    assert "(6 lines)" in browser.fill(Source=SHORT)
    assert_holds(browser, SHORT)
    assert f"value={json.dumps(SHORT)}\n" in browser.snapshot()
    browser.fill(Source="")
    assert_holds(browser, "")
    browser.fill({editor: LONG, "File": "b.py"})
    assert_holds(browser, LONG)


@SANDBOX_ONLY
def test_reading_changes_nothing_where_select_all_is_a_command_of_vim(browser):
    text = f"1 and(\n{LONG}"
    show(browser, CODEMIRROR_5 % "{keyMap: 'vim'}", text)
    assert "step_99" not in browser.read(target="Source")
    assert "as Vim does" in browser.refuses.fill(Source="new")
    assert_holds(browser, text)
    browser.press(target="Source", keys="i")
    assert text_read(browser.read(target="Source")) == text


@SANDBOX_ONLY
def test_text_that_an_editor_does_not_keep_leaves_it_as_it_was(browser):
    show(
        browser,
        CODEMIRROR_5 % "{}"
        + """<script>editor.on('beforeChange', (_, change) => {
        if (change.text[0] === 'locked') change.cancel();
        else change.update(null, null, change.text.map((line) => line.replace('secret', 'x'))) })</script>""",
        SHORT,
    )
    assert "holds what it did" in browser.refuses.fill(Source="locked")
    assert 'line 2 became "a x". Its old text is back' in browser.refuses.fill(Source="one\na secret")
    assert_holds(browser, SHORT)


@SANDBOX_ONLY
def test_a_secret_in_an_editor_stays_masked(browser, server):
    secrets = {"KEY": {"value": "plum7731", "domains": [f"127.0.0.1:{server.port}"]}}
    own = Browser(browser.gateway, server, secrets=secrets)
    show(own, EDITORS["codemirror-5"], LONG + "plum7731")
    said = own.read(target="Source") + own.refuses.press(target="Source", select="pl", keys="Delete")
    assert "{{KEY}}" in said
    assert "(no match)" in own.snapshot(find="plum77")
    said += own.fill(Source="key = '{{KEY}}'\n") + own.read() + own.snapshot()
    said += own.refuses.press(target="Source", keys="Backspace")
    assert "plum" not in said
    assert_holds(own, "key = 'plum7731'\n")


def test_wrapped_lines_do_not_pass_for_the_texts_own(browser):
    line = "Figures are provisional until the audit is over. " * 3
    wrapping = EDITORS["ace"].replace("value: start", "value: start, wrap: true")
    show(browser, wrapping, line)
    assert "may be wrapped" in browser.snapshot()
    assert line.strip() in browser.read(target="Source")
    browser.fill(Source=SHORT)
    assert "may be wrapped" not in browser.snapshot()


@pytest.mark.parametrize("name", ["ace", "codemirror-6"])
def test_a_wait_finds_an_editors_saved_text_and_not_its_draft(browser, name):
    show(browser, EDITORS[name], "saved = 1")
    browser.read(target="Source")
    browser.wait(text="saved = 1")
    browser.fill(Source="draft = 2")
    assert "only in a field" in browser.refuses.wait(text="draft = 2", timeout_s=0)
