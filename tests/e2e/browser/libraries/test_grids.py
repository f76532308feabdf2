"""AG Grid and DataTables, judged by what their own APIs say."""

import re

from browser.driving import ref, without_refs

AG_GRID = """<script src=/nodejs/react/umd/react.production.min.js></script>
<script src=/nodejs/react-dom/umd/react-dom.production.min.js></script>
<script>const anyType = new Proxy(() => anyType, {get: () => anyType}); window.PropTypes = anyType</script>
<script src=/pypi/dash_ag_grid/dash_ag_grid.min.js></script><div id=root></div>
<script>
const names = Array.from({length: COLUMNS}, (_, at) => 'c' + at);
const rowData = Array.from({length: ROWS}, (_, row) =>
  Object.fromEntries([['part', 'Part ' + row], ...names.map((name) => [name, name + '/' + row])]));
const columnDefs = [{field: 'part', pinned: 'left', checkboxSelection: true},
  ...names.map((field) => ({field}))];
ReactDOM.createRoot($('#root')).render(React.createElement(dash_ag_grid.AgGrid, {
  id: 'grid', rowData, columnDefs, style: {height: 600, width: 900},
  dashGridOptions: {rowSelection: 'multiple', rowHeight: 24, animateRows: false},
  setProps() {
    const api = dash_ag_grid.getApi('grid');
    document.title = `${api.getSelectedRows().map(({part}) => part)} at ${api.getVerticalPixelRange().top}`;
  },
}));
</script>"""


def show_grid(browser, rows, columns):
    browser.show(AG_GRID.replace("COLUMNS", str(columns)).replace("ROWS", str(rows)))
    browser.wait(text="c0/1", timeout_s=30)
    return browser.snapshot()


def data(rows, columns):
    header = ["Part"] + [f"C{column}" for column in range(columns)]
    return [header] + [[f"Part {row}"] + [f"c{at}/{row}" for at in range(columns)] for row in range(rows)]


def test_ag_grid_with_a_pinned_column_and_virtual_rows(browser):
    snapshot = show_grid(browser, rows=150, columns=2)
    assert 'row "Part 3" | "c0/3" | "c1/3"' in without_refs(snapshot)
    assert snapshot.count('"c0/3"') == 1
    for text in snapshot, browser.snapshot(find="Part 140"), browser.read():
        assert "only some of its 150 rows are drawn" in text
    assert "| [ ]<br>Part 3 | c0/3 | c1/3 |" in browser.read()
    assert browser.rows() == data(rows=150, columns=2)

    selected = browser.click(ref(browser.snapshot(), "checkbox", after='"Part 3"'))
    assert re.search(r'"Part 3" .* selected', selected)
    assert browser.title == "Part 3 at 0"


def test_ag_grid_with_virtual_columns(browser):
    assert "13 columns" in show_grid(browser, rows=4, columns=12)
    assert browser.rows() == data(rows=4, columns=12)


def test_datatables_with_a_header_of_its_own(browser):
    snapshot = browser.show("""<link rel=stylesheet
          href=/javascript/jquery-datatables/css/jquery.dataTables.css>
        <script src=/javascript/jquery/jquery.min.js></script>
        <script src=/javascript/jquery-datatables/jquery.dataTables.min.js></script>
        <table class=display style="width:100%"></table><script>
        const table = jQuery('table').DataTable({scrollY: 150, columns: [{title: 'Town'}, {title: 'People'}],
          data: Array.from({length: 25}, (_, at) => ['Town ' + (10 + at), 500 - at])});
        table.on('draw', () => document.title = `page ${table.page()} by ${table.order()}`)</script>""")
    lines = without_refs(snapshot)
    assert any(re.fullmatch(r'\w+ "1" current', line) for line in lines), snapshot
    assert any(re.fullmatch(r'\w+ "Previous" disabled', line) for line in lines), snapshot
    assert "highlighted" not in snapshot
    assert "sorted=ascending" in browser.click(ref(snapshot, '"People'))
    assert re.search(r'"2" \[e\d+\] current', browser.click("Next"))
    assert browser.title == "page 1 by 1,asc"
    assert browser.rows() == [["Town", "People"]] + [[f"Town {24 - at}", str(486 + at)] for at in range(10)]
