import re
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, links


def target_of(page, link):
    return ((ROOT / page).parent / link.path).resolve() if link.path else ROOT / page


def local_links(page):
    return [link for link in map(urlsplit, links(page)) if not link.scheme]


@pytest.mark.parametrize("page", PAGES)
def test_links_anchors_and_named_files_exist(page):
    for link in local_links(page):
        target = target_of(page, link)
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in anchors(target), link.geturl()
    text = (ROOT / page).read_text("utf-8")
    named = re.findall(r"(?<![\w/])(?:avalign|docs|samples|tests|tools)/[\w/]+\.\w+", text)
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_leads_to_every_page():
    reached, waiting = set(), ["README.md"]
    while waiting:
        if (page := waiting.pop()) in PAGES and page not in reached:
            reached.add(page)
            targets = (target_of(page, link) for link in local_links(page))
            waiting += [target.relative_to(ROOT).as_posix() for target in targets]
    assert {page for page in PAGES if "/" in page} - reached == set()
