"""browser_read with the format "rows"."""

from browser.driving import ref


def test_a_table_with_spans_fields_and_hidden_parts(browser):
    snapshot = browser.show("""<table aria-label=Other><tr><th>Key<tr><td>k</table><h2>Sales</h2>
        <table><thead><tr><th rowspan=2>Area<th colspan=2>Sum<th hidden>CANARY<tr><th>May<th>June
        <tfoot><tr><td colspan=2>All<td>9
        <tbody><tr><td rowspan=2>North<td>1|2<td><input value=3><input type=password value=CANARY>
        <tr><td>a<br>b<td><span style="opacity:0">CANARY</span><tr hidden><td>CANARY</table>""")
    sales = [
        ["Area", "Sum May", "Sum June"],
        ["North", "1|2", "3"],
        ["North", "a\nb", ""],
        ["All", "All", "9"],
    ]
    assert browser.rows() == browser.rows(target="Sales") == sales
    text = browser.read(format="rows")
    assert "> | North | 1\\|2 | 3 |\n> | North | a<br>b |  |" in text
    assert browser.rows(target=ref(text, 'table "Other"')) == [["Key"], ["k"]]
    assert browser.rows(target=ref(snapshot, "textbox")) == sales
    assert "start again" in browser.refuses.read(format="rows", cursor="x")
    assert "PDF" in browser.refuses.read(format="rows", path="a.pdf")
    assert "markdown" in browser.refuses.read(format="csv")


def test_cursors_give_every_row_once_from_a_frame(browser, server):
    rows = [[f"Item {at}", "x" * 40] for at in range(500)]
    server.pages["/table"] = "<table><tr><th>Name<th>Note" + "".join(f"<tr><td>{a}<td>{b}" for a, b in rows)
    browser.show("<ul><li>Home<li>Help</ul><iframe src=/table></iframe>")
    assert browser.rows() == [["Name", "Note"], *rows]


def test_repeated_lists(browser):
    browser.show("""<nav><ul><li>A<li>B<li>C<li>D<li>E</ul></nav><main>
        <div class=card><h3>Lamp</h3><span class=tag>New</span><p class=price>12 <b>kr</b></p></div>
        <div class="card sold"><h3>Desk</h3><p class=price>90 <b>kr</b></p></div>
        <div class=card><h3><a href=/c>Chair</a></h3><p class=price>45 <b>kr</b></p></div></main>""")
    assert browser.rows() == [["Lamp", "New", "12 kr"], ["Desk", "", "90 kr"], ["Chair", "", "45 kr"]]
    assert "no header" in browser.read(format="rows", target="Chair")

    line = "<div class={}><div>{}</div><div>{}</div></div>"
    people = [["Ada", "36"], ["Bo", ""], ["Cy", "51"]]
    lines = "".join(line.format("line", *row) for row in people)
    browser.show(
        "<style>.top, .line { display: grid; grid-template-columns: 99px 99px }</style>"
        f"{line.format('top', 'Name', 'Age')}<div>{lines}</div>"
    )
    assert browser.rows() == [["Name", "Age"], *people]

    browser.show("<p>Only words")
    assert "No table" in browser.refuses.read(format="rows")


def test_a_lists_rows_say_which_boxes_are_ticked(browser):
    apart = "<li><input type=checkbox {}><span>{}</span>"
    browser.show(f"<ul>{apart.format('checked', 'Milk')}{apart.format('', 'Tea')}</ul>")
    assert browser.rows() == [["checked", "Milk"], ["", "Tea"]]
    labelled = "<li><label><input type=checkbox {}>{}</label>"
    browser.show(f"<ul>{labelled.format('checked', 'Milk')}{labelled.format('', 'Tea')}</ul>")
    assert browser.rows() == [["Milk (checked)"], ["Tea"]]


def test_sliders_bars_and_pickers_give_their_values(browser):
    bar = "<div role=progressbar aria-valuenow=40 {} style=width:99px;height:20px>{}</div>"
    cells = {
        "<input type=range value=30>": "30",
        "<progress value=7 max=10></progress>": "7 of 10",
        "<meter value=0.5></meter>": "0.5 of 1",
        bar.format("", ""): "40 of 100",
        bar.format("aria-valuetext='Step two'", ""): "Step two",
        "<input type=datetime-local value=2026-03-04T05:06>": "2026-03-04T05:06",
        "<input type=month value=2026-03>": "2026-03",
        "<input type=week value=2026-W10>": "2026-W10",
        "<input type=color value=#102030>": "#102030",
    }
    others = {
        bar.format("", "40%"): "40%",
        "<progress></progress>": "",
        "<progress value=1 style=opacity:0></progress>": "",
    }
    every = cells | others
    browser.show("<table><tr><th>Kind<th>Value" + "".join(f"<tr><td>x<td>{cell}" for cell in every))
    assert [value for _, value in browser.rows()[1:]] == list(every.values())
    text = browser.read()
    assert [value for value in cells.values() if f"| [{value}] |" not in text] == []


def test_a_header_that_is_repeated_among_the_rows_is_no_row(browser):
    browser.show("""<table><tr><th>All<th>Id<th>Product<tr><td><td>1<td>Tea
        <tr><th><th>Id<th>Product<tr><th colspan=3>Spring<tr><td><td>2<td>Mate</table>""")
    assert [row[1] for row in browser.rows()] == ["Id", "1", "Spring", "2"]
