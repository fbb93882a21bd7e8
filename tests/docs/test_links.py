"""Every link within the manual leads somewhere."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, nodes, text_of


def anchors(page):
    """As GitHub makes them from headings. A repeated one is numbered."""
    titles = (text_of(heading).lower() for heading in nodes(page, "heading"))
    slugs = Counter(re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def is_broken(page, link):
    address = urlsplit(link)
    if address.scheme:
        return False
    target = page.parent / unquote(address.path) if address.path else page
    if target.is_file() and target.suffix == ".md" and address.fragment:
        return unquote(address.fragment) not in anchors(target)
    return not target.exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_images_resolve(page):
    links = [node.attrs.get("href") or node.attrs["src"] for node in nodes(page, "link", "image")]
    assert [link for link in links if is_broken(page, link)] == []
