"""Every example of the manual runs, and every link leads somewhere."""

import re
import subprocess

import pytest

from tests.manual.examples import (
    FENCED,
    PAGES,
    PROJECT,
    SUITES,
    blocks_of,
    faults_of,
    pages_that_need,
    run_page,
)

WITH_EXAMPLES = [page for page in PAGES if blocks_of(page)]


def name_of(page):
    return page.name


def prose_of(page):
    return FENCED.sub("", page.read_text())


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_examples(page, binary, tmp_path):
    run_page(page, binary, tmp_path)


def test_every_block_is_run_or_is_a_sketch():
    assert [fault for page in PAGES for fault in faults_of(page)] == []


def test_an_interop_suite_runs_what_needs_another_server():
    for service in filter(pages_that_need, SUITES):
        tests = (
            PROJECT / "tests" / "interop" / SUITES[service] / f"test_{SUITES[service]}_manual.py"
        )
        assert f'pages_that_need("{service}")' in tests.read_text()


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in links_of(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_links_every_page():
    readme, *pages = PAGES
    assert {f"docs/{page.name}" for page in pages} - set(links_of(readme)) == set()


def test_every_option_of_the_server_is_described(binary):
    listing = subprocess.check_output([binary, "sql", "-e", "SHOW FRONTEND CONFIG"], text=True)
    page = (PROJECT / "docs" / "operations.md").read_text()
    names = [line.split()[0] for line in listing.splitlines()[1:]]
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    "text",
    [
        "Run:\n\n    SELECT 1;\n",
        "```\nSELECT 1;\n```",
        "```text\nSELECT 1;\n```",
        "```sql skip\nSELECT 1;\n```",
        "```sh system\ndory check\n```",
    ],
)
def test_an_example_cannot_hide(tmp_path, text):
    (tmp_path / "page.md").write_text(text)
    assert faults_of(tmp_path / "page.md")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```sql\nSELECT 1; SELECT absent;\n```", "ERROR 1054"),
        ("```sql\nSELECT 1 AS a;\n```\n```text output\n| 2 |\n```", "is not"),
        ("```sh\ndory serve --swim\n```", "Unknown option"),
        ("```sh\necho x | curl -u root: -T - 127.0.0.1:8030/api/a/b/_stream_load\n```", "Fail"),
        ("```sh\necho http://elsewhere.example\n```", "nothing stands in"),
    ],
)
def test_a_wrong_example_fails(binary, tmp_path, text, cause):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError, match=cause):
        run_page(tmp_path / "page.md", binary, tmp_path)
