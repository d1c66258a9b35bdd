"""The grid, the chart and the profile."""

import csv
import re

from playwright.sync_api import expect

from tests.support.work import ENDLESS_NUMBERS

SERIES = "chart.data.datasets.map(({ label, data }) => [label, data.map(({ x, y }) => [x, y])])"
DAY_MS = 86_400_000


def numbers(count):
    return f'numbers("number" = "{count}")'


def test_the_grid_holds_only_what_is_in_sight(console):
    columns = ", ".join(f"number + {index} AS c{index}" for index in range(40))
    console.run(f"SELECT {columns} FROM {numbers(100_000)} ORDER BY 1")
    expect(console.status).to_contain_text("100,000 rows")
    expect(console.cells.first).to_have_text("0")
    assert console.cells.count() < 1000
    console.grid.evaluate("(grid) => grid.scrollTo(grid.scrollWidth, grid.scrollHeight)")
    expect(console.cells.last).to_have_text(str(99_999 + 39))
    expect(console.cells.last).to_be_in_viewport()
    assert console.cells.count() < 1000
    for last in [99_999 + 39, 39]:
        console.page.get_by_role("columnheader", name="c39").click()
        expect(console.cells.last).to_have_text(str(last))


def test_an_endless_result_is_cut_and_the_script_goes_on(console):
    console.run(f"SELECT * FROM {ENDLESS_NUMBERS}; SELECT 'after'")
    expect(console.cells).to_have_text(["after"])
    console.field("Statement").select_option(index=0)
    expect(console.page.get_by_text("Only the first 200,000 rows are shown")).to_be_visible()


def test_numbers_keep_every_digit_and_sort_by_them(console):
    values = [str(2**63 - 1), "NULL", str(2**63 - 2), "9", str(1 - 2**63), str(2 - 2**63), "10"]
    console.run(" UNION ALL ".join(f"SELECT CAST({value} AS BIGINT) AS n" for value in values))
    console.page.get_by_role("columnheader").click()
    expect(console.cells).to_have_text(["NULL", *sorted(set(values) - {"NULL"}, key=int)])


def test_a_cell_is_shown_whole_and_all_are_downloaded(console):
    console.run("""SELECT 'a,"b"' AS `x,y`, repeat('z', 900) AS z, [1, 2] AS a, NULL AS n""")
    console.cells.first.click()
    console.page.keyboard.press("ArrowRight")
    expect(console.page.locator(".inspector")).to_have_text("z" * 900)
    with console.page.expect_download() as download:
        console.button("Download CSV").click()
    lines = download.value.path().read_text().splitlines()
    assert list(csv.reader(lines)) == [["x,y", "z", "a", "n"], ['a,"b"', "z" * 900, "[1, 2]", ""]]


def test_charts(console):
    console.run(f"""
        SELECT DATE '1970-01-01' + INTERVAL number DIV 2 DAY AS day,
            if(number % 2 = 0, 'even', 'odd') AS kind, number AS n, -number AS m
        FROM {numbers(4)} ORDER BY n""")
    console.tab("Chart")
    assert console.chart("chart.config.type") == "line"
    assert console.chart(SERIES) == [
        ["even", [[0, 0], [DAY_MS, 2]]],
        ["odd", [[0, 1], [DAY_MS, 3]]],
    ]
    for label, option in [("Kind", "Bar"), ("Across", "kind"), ("Split by", "Nothing")]:
        console.field(label).select_option(option)
    console.field("m").check()
    assert console.chart("[chart.config.type, chart.data.labels]") == ["bar", ["even", "odd"]]
    assert console.chart(SERIES) == [["n", [[0, 2], [1, 4]]], ["m", [[0, -2], [1, -4]]]]
    assert console.chart("chart.getDatasetMeta(0).data.every((bar) => bar.height > 20)")

    console.run(f"SELECT number AS x, number % 1000 AS y FROM {numbers(100_000)}")
    assert console.chart("[chart.scales.x.max, chart.scales.y.max]") == [99_999, 1000]
    console.field("Kind").select_option("Scatter")
    expect(console.page.get_by_text("Not all rows are drawn")).to_be_visible()
    console.run("SELECT 'word'")
    expect(console.page.get_by_text("A chart needs a column of numbers")).to_be_visible()


def test_the_profile_is_a_tree_with_times(console):
    console.run(
        f"""SELECT count(*) FROM {numbers(100_000)} a JOIN {numbers(500)} b USING (number)
        WHERE md5(a.number) != 'two\\nlines'""",
        "Profile",
    )
    join = console.page.get_by_role("treeitem").filter(has_text="Inner join").last
    expect(join.locator("> ul > li")).to_have_count(2)
    expect(join.locator(".rows").first).to_contain_text("500 out")
    expect(join.get_by_text("two lines").first).to_be_visible()
    times = console.page.locator(".operator .time").all_inner_texts()
    shares = [int(re.fullmatch(r"[\d.]+ m?s\s+(\d+)%", time)[1]) for time in times]
    assert len(shares) == console.page.get_by_role("treeitem").count() >= 4
    assert abs(sum(shares) - 100) <= len(shares)
    expect(console.page.get_by_text("Peak memory")).to_be_visible()

    console.run(f"EXPLAIN SELECT * FROM {numbers(5)}")
    expect(console.page.get_by_role("treeitem").last).to_contain_text("5 expected")
    expect(console.page.locator(".operator .time")).to_have_count(0)


def test_a_lone_null_is_no_empty_line_of_csv(console):
    console.run("SELECT NULL AS z")
    with console.page.expect_download() as download:
        console.button("Download CSV").click()
    assert download.value.path().read_text() == "z\n\\N\n"
