"""Every page of the real book, built from its sources alone."""
# ruff: noqa: F811

import shutil

import nbformat
import pytest
from book.browsing import DESKTOP, PHONE, browser, visit  # noqa: F401
from book.building import broken_links, built, pages
from publishing.scratch import ROOT

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("book") / "checkout"

    def ignored(folder, names):
        top = {"_build", "dist", "out", "runs"} if folder == str(ROOT) else {"generated"}
        return [name for name in names if name.startswith(".") or name in top]

    shutil.copytree(ROOT, root, ignore=ignored)
    return built(root)


@pytest.mark.parametrize(("width", "theme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_every_page_works_offline(site, visit, width, theme):
    faults = {}
    for page in pages(site):
        seen = visit(page, width=width, theme=theme)
        faults[str(page.relative_to(site))] = seen.faults()
        seen.page.close()
    assert "book/generated/status.html" in faults
    assert {page: found for page, found in faults.items() if found} == {}


def test_no_link_or_anchor_is_broken(site):
    assert broken_links(site) == []


def test_every_notebook_is_a_page_with_a_download(site):
    for notebook in (ROOT / "notebooks").glob("*.ipynb"):
        assert (site / f"book/generated/{notebook.stem}.html").is_file(), "Add it to _toc.yml"
        nbformat.validate(nbformat.read(site / "_sources/book/generated" / notebook.name, as_version=4))


def test_no_path_of_this_machine_is_published(site):
    for file in [*pages(site), *site.rglob("*.ipynb")]:
        text = file.read_text(encoding="utf-8")
        assert f"{ROOT}/" not in text, file
        assert str(site.parents[1]) not in text, file
