"""Building a book as a user would, and checking its links."""

import os
import subprocess
import sysconfig
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup

_SETTINGS = {"THINKAUDIT_PARAMETERS", "THINKAUDIT_REPOSITORY"}


def jb_build(root, **variables):
    """Runs `jb build . -W` with the environment not activated."""
    env = {name: value for name, value in os.environ.items() if name not in _SETTINGS} | variables
    command = [Path(sysconfig.get_path("scripts")) / "jb", "build", ".", "-W"]
    return subprocess.run(command, cwd=root, env=env | {"PATH": os.defpath}, capture_output=True, text=True)


def built(root, **variables):
    result = jb_build(root, **variables)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return root / "_build/html"


def pages(site):
    return [page for page in sorted(site.rglob("*.html")) if "_static" not in page.relative_to(site).parts]


def broken_links(site):
    parsed = {page.resolve(): BeautifulSoup(page.read_bytes(), "html.parser") for page in pages(site)}
    anchors = {page: {tag["id"] for tag in soup.select("[id]")} for page, soup in parsed.items()}
    broken = []
    for page, soup in parsed.items():
        for link in soup.select("a[href]"):
            address = urlsplit(link["href"])
            if address.scheme:
                continue
            target = (page.parent / unquote(address.path)).resolve() if address.path else page
            lost_anchor = address.fragment and unquote(address.fragment) not in anchors.get(target, ())
            if not target.is_file() or lost_anchor:
                broken.append(f"{page.name}: {link['href']}")
    return broken
