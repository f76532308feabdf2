import pytest


@pytest.mark.parametrize(
    ("field", "value", "held"),
    [
        ("<input value=old>", "", ""),
        ("<textarea>old</textarea>", "one\r\ntwo", "one\ntwo"),
        ("<input type=number value=1>", 3.5, "3.5"),
        ("<input type=date value=2020-01-01>", "2024-02-29", "2024-02-29"),
        ("<input type=time>", "23:45", "23:45"),
        ("<input type=datetime-local>", "2024-12-31T13:45", "2024-12-31T13:45"),
        ("<input type=month>", "2024-12", "2024-12"),
        ("<input type=week>", "2024-W07", "2024-W07"),
        ("<input type=range max=10>", "10", "10"),
        ("<input type=range max=1 step=0.1>", "0.3", "0.3"),
        ("<select><option>A<option value=b>Big<option>C</select>", "big", "b"),
        ("<select><option>A<option value=b>Big<option disabled>C</select>", "b", "b"),
        ("<input list=l><datalist id=l><option>Oslo</datalist>", "Oslo", "Oslo"),
    ],
)
def test_a_field_hears_one_trusted_value(browser, field, value, held):
    # A set, since Chromium sends an event for each line of a text.
    browser.show(f"""<label>Field {field}</label><script>const heard = new Set();
        oninput = ({{isTrusted, target}}) =>
          (document.title = JSON.stringify([...heard.add(isTrusted && target.value)]))</script>""")
    browser.fill(Field=value)
    assert browser.title == f'["{held}"]'.replace("\n", "\\n")


@pytest.mark.parametrize(
    ("field", "value", "takes"),
    [
        ("<input type=date>", "14/03/1990", "2024-12-31"),
        ("<input type=date min=2000-01-01>", "1990-03-14", 'from "2000-01-01"'),
        ("<input type=time>", "noon", "13:45"),
        ("<input type=number>", "many", "a number"),
        ("<input type=range max=10>", "11", 'up to "10"'),
        ("<input type=range step=5>", "7", 'steps of "5"'),
        ("<input type=color>", "red", "#ff8800"),
        ("<input maxlength=3>", "abcd", "at most 3"),
        ("<input>", "a\nb", "one line"),
        ("<input>", True, "one string"),
        ("<input readonly>", "a", "read-only"),
        ("<input disabled>", "a", "disabled"),
        ("<input type=file>", "a", "browser_upload"),
        ("<input type=checkbox>", "maybe", "true or false"),
        ("<input type=radio checked>", False, "another of its group"),
        ("<select><option>Red<option>Blue</select>", "Pink", '"Red", "Blue"'),
        ("<select><option>Red<option disabled>Blue</select>", "Blue", "disabled"),
        ("<select><option>Red<option>Blue</select>", ["Red", "Blue"], "one option"),
        ("<button>x</button>", "a", "not a field"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_untried(browser, field, value, takes):
    browser.show(f"<label>Field {field}</label><script>oninput = onclick = () => verdict(false)</script>")
    assert takes in browser.refuses.fill(Field=value)
    assert browser.title == "pending"


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("""<input oninput="value = value.replace(/\\D/g, '')">""", "a1b2", 'holds "12"'),
        ("""<input oninput="value = value.replace('.', '')">""", "1.5", 'holds "15"'),
        ("""<input oninput="value = value.replace('-', '')">""", "-5", 'holds "5"'),
        ("""<input oninput="value = value.slice(0, 3)">""", "12345", 'holds "123"'),
        ("""<input onchange="value = 'reset'">""", "mine", 'holds "reset"'),
        ("""<input oninput="setTimeout(() => (value = ''))">""", "mine", "holds nothing"),
        ("""<input onfocus="other.focus()">""", "mine", "focus"),
        ("""<input type=checkbox onclick="return false">""", True, "did not become checked"),
        ("""<select onchange="selectedIndex = 0"><option>A<option>B</select>""", "B", 'holds "A"'),
    ],
)
def test_a_value_that_the_page_does_not_keep_is_a_failure(browser, field, value, cause):
    browser.show(f"<label>Field {field}</label><input id=other oninput=verdict(false)>")
    assert cause in browser.refuses.fill(Field=value)
    assert browser.title == "pending"


def test_a_formatted_number_is_the_same_number(browser):
    browser.show(
        """<input aria-label=Sum onchange="value = '$' + Number(value).toLocaleString('en',
            {minimumFractionDigits: 2})">"""
    )
    assert '"$1,234.50"' in browser.fill(Sum="1234.5")


def test_a_later_field_that_undoes_an_earlier_one_is_a_failure(browser):
    browser.show(
        """<input id=city aria-label=City><select aria-label=Land
            onchange="city.value = ''"><option>A<option>B</select>"""
    )
    assert 'Textbox "City" was set, but the page then changed it' in browser.refuses.fill(
        City="Oslo", Land="B"
    )


def test_a_failure_says_which_fields_were_filled(browser):
    browser.show(
        "<input aria-label=A><input aria-label=B readonly><input aria-label=C oninput=verdict(false)>"
    )
    result = browser.refuses.fill(A="1", B="2", C="3")
    assert 'Stopped at field 2 of 3.\nFilled textbox "A"' in result
    assert browser.title == "pending"


def test_options_that_an_earlier_field_sends_for(browser, server):
    server.pages["/cities"] = 200, b"<option>Bergen<option>Oslo", "text/html"
    browser.show("""<select aria-label=Land
        onchange="fetch('/cities').then((r) => r.text()).then((html) => (city.innerHTML = html))">
        <option>-<option>Norway</select><select id=city aria-label=City
          onchange="verdict(value === 'Oslo')"></select>""")
    browser.fill(Land="Norway", City="Oslo")
    assert browser.title == "PASS"


def test_a_select_that_leaves_the_page(browser, server):
    server.pages["/sorted"] = "Sorted"
    browser.show(
        """<form action=/sorted><select aria-label=Order
            onchange=form.submit()><option>A<option>B<option>C</select></form>"""
    )
    result = browser.fill(Order="B")
    assert result.startswith('Selected "B"')
    assert "Sorted" in result
    assert server.visits.count("/sorted") == 1


def test_drawn_checkboxes_switches_and_groups(browser):
    browser.show("""<input type=checkbox id=a hidden><label for=a>Hidden</label>
        <label><input type=checkbox id=b
          style="opacity:0;position:absolute">Clear <a href=/x>terms</a></label>
        <div role=switch id=c aria-checked=true onclick="ariaChecked = ariaChecked !== 'true'">Switch</div>
        <fieldset><legend>Size</legend><label><input type=radio name=s checked>S</label>
        <label><input type=radio name=s id=d>L</label></fieldset>
        <button onclick="verdict(a.checked && b.checked && c.ariaChecked ===
          'false' && d.checked)">Save</button>""")
    values = {"Hidden": True, "Clear terms": True, "Switch": False, "Size": "L"}
    browser.fill(values)
    assert "already checked" in browser.fill(values)
    browser.click("Save")
    assert browser.title == "PASS"


def test_a_drawn_slider(browser):
    browser.show("""<div role=slider tabindex=0 aria-label=Level aria-valuenow=0 aria-valuemin=0
        aria-valuemax=50 style="height:20px"
        onkeydown="document.title = ariaValueNow = +ariaValueNow + (event.key ===
          'ArrowRight' ? 5 : -5)"></div>""")
    browser.fill(Level="35")
    assert browser.title == "35"
    assert "from 0 to 50" in browser.refuses.fill(Level="60")
    assert "does not stop at 12" in browser.refuses.fill(Level="12")


def test_a_code_in_boxes_that_pass_the_focus_on(browser):
    browser.show("""<input aria-label=Code maxlength=1><input maxlength=1><input maxlength=1>
        <script>oninput = ({target}) => {
        target.nextElementSibling.focus();
        verdict([...document.querySelectorAll('input')].map((box) => box.value).join('') === '123')
        }</script>""")
    assert "at most 3" in browser.refuses.fill(Code="1234")
    assert 'boxes after it with "321"' in browser.fill(Code="321")
    browser.navigate(go="reload")
    browser.press(target="Code", text="123")
    assert browser.title == "PASS"


def dropdown(on_pick):
    return f"""<p>Pear is in season</p><div><div id=box style="cursor:pointer"
        onclick="menu.hidden = false">Fruit</div>
        <div id=menu hidden onclick="hidden = true; {on_pick}"><div>Apple</div><div>Pear</div></div></div>"""


def test_a_dropdown_with_no_roles(browser):
    browser.show(dropdown("box.textContent = document.title = event.target.textContent"))
    assert browser.fill(Fruit="pear").startswith('Selected "Pear"')
    assert browser.title == "Pear"


def test_a_dropdown_that_lacks_or_drops_the_choice(browser):
    browser.show(dropdown(""))
    assert 'It takes: "Apple", "Pear"' in browser.refuses.fill(Fruit="Plum")
    browser.show(dropdown(""))
    assert 'still shows "Fruit"' in browser.refuses.fill(Fruit="Pear")


def test_a_dropdown_with_a_virtual_list(browser):
    browser.show("""<button id=box role=combobox aria-label=Year onclick="list.hidden = false;
        draw()">None</button>
        <div id=list role=listbox hidden style="height:200px;overflow:auto" onscroll="draw()"
          onclick="hidden = true; box.textContent = document.title = event.target.innerText">
        <div id=rows style="height:4000px;position:relative"></div></div><script>const draw = () => {
          const first = Math.floor(list.scrollTop / 20);
          rows.innerHTML = Array.from({length: 11}, (_, at) =>
            `<div role=option style="position:absolute;top:${(first + at) * 20}px">
              ${1900 + first + at}</div>`).join('') }</script>""")
    browser.fill(Year="1975")
    assert browser.title == "1975"


def test_a_listbox_that_takes_several(browser):
    browser.show("""<ul role=listbox aria-label=Tags aria-multiselectable=true
        onclick="event.target.ariaSelected = event.target.ariaSelected !== 'true';
        document.title = [...querySelectorAll('[aria-selected=true]')].map((tag) => tag.innerText)">
        <li role=option aria-selected=true>A<li role=option aria-selected=true>B<li role=option>C</ul>""")
    browser.fill(Tags=["B", "C"])
    assert browser.title == "B,C"


AUTOCOMPLETE = """<input role=combobox aria-label=City aria-controls=list id=city>
    <ul id=list role=listbox></ul><script>
    let timer, picked = '';
    city.oninput = () => { clearTimeout(timer); timer = setTimeout(async () => {
      await fetch('/case.js');
      list.innerHTML = ['Paris', 'Parma'].filter((name) => name.startsWith(city.value)).map((name) =>
          `<li role=option>${name}`).join('');
    }, 250) };
    list.onmousedown = (event) => { document.title = city.value = picked = event.target.textContent;
          list.innerHTML = '' };
    city.onblur = () => { if (strict) city.value = picked };</script>"""


def test_an_autocomplete_that_takes_only_its_options(browser):
    browser.show(f"<script>const strict = true</script>{AUTOCOMPLETE}")
    assert 'It may have other options than these: "Paris", "Parma"' in browser.refuses.fill(City="Par")
    assert 'It may have other options than these: "Parma".' in browser.refuses.fill(City="Parm")
    browser.fill(City="Parma")
    assert browser.title == "Parma"


def test_an_autocomplete_that_takes_any_text(browser):
    browser.show(f"<script>const strict = false</script>{AUTOCOMPLETE}")
    assert "No suggestion was picked" in browser.fill(City="Par")
    assert browser.title == "pending"


def test_a_suggestion_in_running_text_is_for_its_last_word(browser):
    browser.show("""<textarea id=note aria-label=Note aria-autocomplete=list aria-controls=list></textarea>
        <ul id=list role=listbox></ul><script>
        note.oninput = () => list.innerHTML = /@a$/.test(note.value) ? '<li role=option>Ann Lee' : '';
        note.onblur = () => list.innerHTML = ''</script>""")
    assert 'type with browser_press and click it: "Ann Lee"' in browser.fill(Note="Thanks, @a")


def test_a_spinner_that_takes_only_arrow_keys(browser):
    browser.show("""<input role=spinbutton aria-label=Seats value=1 onkeydown="
        document.title = value = +value + ({ArrowUp: 1, ArrowDown: -1}[event.key] ?? 0); return false">""")
    browser.fill(Seats="-4")
    assert browser.title == "-4"


def test_a_field_that_a_style_swaps_for_another_of_its_name(browser):
    browser.show("""<style>:checked ~ #home, #abroad:not(:checked ~ *) { display: none }</style>
        <input type=checkbox aria-label=Abroad><input id=home aria-label=Code>
        <input id=abroad aria-label=Code oninput=verdict(true)>""")
    browser.fill(Abroad=True, Code="42")
    assert browser.title == "PASS"
