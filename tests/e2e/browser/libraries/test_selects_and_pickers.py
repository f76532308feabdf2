"""Ant Design, Select2, bootstrap-datepicker and autoNumeric, judged by what their own callbacks were told."""

import json

from browser.driving import ref

REPORT = """<script>const state = {};
    const report = (name) => (value) => {
      state[name] = value; document.title = JSON.stringify(state) }</script>"""
JQUERY = f"{REPORT}<script src=/javascript/jquery/jquery.min.js></script>"


def state_of(browser):
    return json.loads(browser.title)


def show_ant_design(browser, widgets):
    """Its build is a module that imports React, which Debian has as plain scripts."""
    browser.show(f"""{REPORT}<div id=root></div>
        <script src=/nodejs/react/umd/react.production.min.js></script>
        <script src=/nodejs/react-dom/umd/react-dom.production.min.js></script><script>
        const asModule = (name) => URL.createObjectURL(new Blob([`export default ${{name}};
          export const {{${{Object.keys(window[name])}}}} = ${{name}}`], {{type: 'text/javascript'}}));
        document.head.append(Object.assign(document.createElement('script'), {{type: 'importmap', text:
          JSON.stringify({{imports: {{react: asModule('React'), 'react-dom': asModule('ReactDOM')}}}})}}));
        </script><script type=module>
        import * as antd from '/pypi/ipyantd/assets/antd.mjs';
        const h = React.createElement;
        const options = (...names) => names.map((value) => ({{value}}));
        const field = (name, type, props) => h('div', {{style: {{margin: 8}}}},
          h('label', {{htmlFor: name}}, name),
          h(antd[type], {{id: name, style: {{width: 300}}, onChange: report(name), ...props}}));
        ReactDOM.createRoot(root).render(h('div', null, {widgets}, h('p', null, 'Ready')))</script>""")
    browser.wait(text="Ready", timeout_s=30)


def test_ant_design(browser):
    show_ant_design(
        browser,
        """field('Aggregate', 'Select',
          {showSearch: true, defaultValue: 'SUM', options: options('SUM', 'AVG')}),
        field('Year', 'Select', {options: options(...Array.from({length: 40}, (_, at) => `Y${at}`))}),
        field('Land', 'Select', {showSearch: true, options: [{value: 1, label: 'Norway'}]}),
        field('Colours', 'Select',
          {mode: 'multiple', defaultValue: ['Green'], options: options('Red', 'Green', 'Blue')}),
        field('Sizes', 'Select', {mode: 'multiple', placeholder: 'Any', options: options('S', 'L')}),
        field('Topics', 'Select', {mode: 'tags', defaultValue: ['old']}),
        field('City', 'AutoComplete', {options: options('Oslo', 'Osaka'), onSelect: report('picked')}),
        field('Day', 'DatePicker', {onChange: (_, text) => report('Day')(text)}),
        field('Seats', 'InputNumber', {max: 10, defaultValue: 3})""",
    )
    assert '"SUM", "AVG"' in browser.refuses.fill(Aggregate="MEDIAN")
    assert browser.title == "pending"
    browser.fill(Aggregate="AVG", Year="Y25", Land="Norway")
    browser.fill(Colours=["Red", "Blue"], Topics=["food", "spring"], City="Oslo", Sizes=["L"])
    assert "Today" not in browser.fill(Day="2031-11-20")
    browser.refuses.fill(Day="soon")
    assert 'holds "10"' in browser.refuses.fill(Seats="50")
    assert state_of(browser) == {
        "Aggregate": "AVG",
        "Year": "Y25",
        "Land": 1,
        "Colours": ["Red", "Blue"],
        "Sizes": ["L"],
        "Topics": ["food", "spring"],
        "City": "Oslo",
        "picked": "Oslo",
        "Day": "2031-11-20",
        "Seats": 10,
    }


def test_select2(browser):
    page = browser.show(f"""{JQUERY}<script src=/javascript/select2.js/select2.min.js></script>
        <link rel=stylesheet href=/javascript/select2.js/select2.min.css>
        <p><select id=one><option>Apple<option>Pear<option>Plum</select>
        <p><select id=many multiple><option>Red<option selected>Green<option>Blue</select><script>
        jQuery('select').select2({{width: 300}})
          .on('change', ({{target}}) => report(target.id)(jQuery(target).val()))
        </script>""")
    one, many = ref(page, "combobox"), ref(page, "searchbox")
    assert '"Pear", "Plum"' in browser.refuses.fill({one: "Fig"})
    assert "option" not in browser.fill({one: "Plum", many: ["Red", "Blue"]})
    assert state_of(browser) == {"one": "Plum", "many": ["Red", "Blue"]}


def test_a_date_picker_and_a_mask(browser):
    browser.show(f"""{JQUERY}<script src=/javascript/bootstrap/files/js/bootstrap-datepicker.js></script>
        <link rel=stylesheet href=/javascript/bootstrap/files/css/datepicker.css>
        <style>.dropdown-menu {{ position: absolute; background: white }}</style>
        <script src=/javascript/autonumeric/autoNumeric.min.js></script>
        <p><label>Day <input id=day></label><p><label>Price <input id=price value=5></label><script>
        jQuery(day).datepicker()
          .on('hide', () => report('day')(jQuery(day).datepicker('getDate').toDateString()));
        jQuery(price).autoNumeric('init', {{aSign: '$'}})
          .on('focusout', () => report('price')(Number(jQuery(price).autoNumeric('get'))))</script>""")
    assert "changed it on leaving" in browser.refuses.fill(Day="2031-11-20")
    assert "November" not in browser.fill(Day="11/20/2031")
    assert '"$1,234.50"' in browser.fill(Price="1234.5")
    assert state_of(browser) == {"day": "Thu Nov 20 2031", "price": 1234.5}
