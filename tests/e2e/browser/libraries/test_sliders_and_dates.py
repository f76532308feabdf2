"""React Aria and noUiSlider. Each page keeps its title as what the widgets' own callbacks were told."""

import json
import re

import pytest

from browser.driving import FOLDERS, ref

STREAMLIT = "streamlit/static/static/js"
# Streamlit's build holds React Aria under short names. These are added to its modules' exports.
EXPORTS = {
    "index.Cf43AZAx.js": "zt as ReactDOM",
    "Slider.DrizmeVZ.js": "W as React, we as Slider, Te as SliderTrack, Ee as SliderThumb",
    "segmentedField.DhwAsopY.js": "_o as DateField, vo as TimeField, yo as DateInput, "
    "So as DateSegment, Zt as parseDate",
    "Checkbox.D1UpdlyJ.js": "de as SwitchField, fe as SwitchButton",
}
REPORT = """<script>const state = {};
    const report = (name) => (value) => {
      state[name] = String(value); document.title = JSON.stringify(state) }</script>"""


def state_of(browser):
    return json.loads(browser.title)


def show_react_aria(browser, widgets):
    for name, exports in EXPORTS.items():
        source = (FOLDERS["/pypi/"] / STREAMLIT / name).read_text()
        source = re.sub(r"\(0,zt\.createRoot\)\(\$\$\)\.render\(", "void (", source)
        browser.server.pages[f"/pypi/{STREAMLIT}/{name}"] = (
            200,
            f"{source}\nexport {{{exports}}}".encode(),
            "text/javascript",
        )
    modules = json.dumps([f"/pypi/{STREAMLIT}/{name}" for name in EXPORTS])
    browser.show(f"""{REPORT}<style>
        .react-aria-SliderTrack {{ width: 400px; height: 20px; margin: 20px; background: #ddd }}
        .react-aria-SliderThumb {{ width: 16px; height: 16px; top: 50%; background: teal }}
        </style><div id=root></div><script type=module>
        const aria = Object.assign({{}}, ...await Promise.all({modules}.map((path) => import(path))));
        const h = (type, ...rest) => aria.React.createElement(type < 'a' ? aria[type] : type, ...rest);
        aria.ReactDOM.createRoot(root).render(h('div', null, {widgets}, h('p', null, 'Ready')))</script>""")
    browser.wait(text="Ready", timeout_s=30)


@pytest.mark.sandbox_only("its markup is played in small in a user's tab, at a tenth of the cost")
def test_react_aria(browser):
    show_react_aria(
        browser,
        """...[['DateField', 'As of', {defaultValue: aria.parseDate('2028-01-31')}], ['DateField', 'Until'],
            ['TimeField', 'Starts']].map(([kind, name, more]) =>
          h(kind, {'aria-label': name, onChange: report(name), ...more},
            h('DateInput', null, (segment) => h('DateSegment', {segment})))),
        h('Slider', {'aria-label': 'Limit', defaultValue: 500, maxValue: 500, step: 10,
            onChangeEnd: report('Limit')},
          h('SliderTrack', null, h('SliderThumb'))),
        h('Slider', {'aria-label': 'Price', defaultValue: [20, 40], onChangeEnd: report('Price'),
            formatOptions: {style: 'currency', currency: 'USD'}},
          h('SliderTrack', null, ...['From', 'To'].map((name, index) =>
            h('SliderThumb', {index, 'aria-label': name})))),
        h('SwitchField', {onChange: report('Alerts')}, h('SwitchButton', null, 'Alerts'))""",
    )
    listing = browser.snapshot()
    browser.fill({ref(listing, 'spinbutton "month'): "March", ref(listing, 'spinbutton "day'): "9"})
    assert state_of(browser) == {"As of": "2028-03-09"}
    browser.fill(
        {"As of": "2032-02-29", "Until": "2031-11-20", "Starts": "13:05", "Limit": "100", "Alerts": True}
    )
    browser.fill(Price=["60", "80"])
    expected = {
        "As of": "2032-02-29",
        "Until": "2031-11-20",
        "Starts": "13:05:00",
        "Limit": "100",
        "Alerts": "true",
    }
    assert state_of(browser) == expected | {"Price": "60,80"}

    assert "such as 2024-12-31" in browser.refuses.fill({"As of": "2031-02-30"})
    assert "steps of" in browser.refuses.fill(Limit="105")
    browser.refuses.fill({ref(listing, 'slider "From'): "90"})
    browser.fill({ref(listing, 'spinbutton "year'): "2036", ref(listing, 'slider "To'): "$75.00"})
    assert state_of(browser) == expected | {"As of": "2036-02-29", "Price": "60,75"}


def test_nouislider(browser):
    browser.show(f"""{REPORT}<link rel=stylesheet href=/javascript/nouislider/nouislider.css>
        <script src=/javascript/nouislider/nouislider.js></script><body style="margin:30px"><script>
        for (const [names, options] of [
          [['Backwards'], {{direction: 'rtl', step: 5}}],
          [['Downwards'], {{orientation: 'vertical', step: 1}}],
          [['Budget'], {{range: {{min: 0, max: 100000}}, step: 1}}],
          [['Mouse only'], {{keyboardSupport: false, step: 10}}],
          [['Fine'], {{range: {{min: 0, max: 1}}, start: 0.5, step: 0.05}}],
          [['Low', 'High'], {{start: [20, 40], step: 1}}],
        ]) {{
          const track = document.body.appendChild(document.createElement('div'));
          track.style = options.orientation ? 'height:150px;margin:20px' : 'width:900px;margin:20px';
          noUiSlider.create(track, {{start: 50, range: {{min: 0, max: 100}}, ...options,
            handleAttributes: names.map((name) => ({{'aria-label': name}}))}})
            .on('change', (values) => report(names[0])(values.map(Number)));
        }}</script>""")
    wanted = {"Backwards": "70", "Downwards": "43", "Budget": "61234", "Mouse only": "80", "Fine": "0.25"}
    browser.fill(wanted | {"Low": ["45", "50"]})
    assert state_of(browser) == wanted | {"Low": "45,50"}
    assert "nearest are 10 and 15" in browser.refuses.fill(Backwards="12")
    assert "as before" in browser.refuses.fill({"Mouse only": "33"})
    browser.refuses.fill(Low="60")
    assert state_of(browser) == wanted | {"Low": "45,50"}
