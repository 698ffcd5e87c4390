"""Reading the code, the commands and the links out of the docs."""

import re
import shlex
from itertools import takewhile
from pathlib import Path
from string import Template

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/*.md", "recipes/*/*.md")
    for path in ROOT.glob(pattern)
)


def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def blocks(page, *languages):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info in languages]


def commands(page):
    """The arguments of each `avalign` in a shell block, with the page's variables filled in."""
    variables = {}
    for line in "".join(blocks(page, "sh", "")).replace("\\\n", " ").splitlines():
        if assigned := re.fullmatch(r'(\w+)="(.*)"', line):
            variables[assigned[1]] = assigned[2]
        elif "avalign " in (line := Template(line).safe_substitute(variables)):
            words = shlex.split(line, comments=True)
            if "avalign" in words:
                arguments = words[words.index("avalign") + 1 :]
                yield list(takewhile(lambda word: word not in ("|", "<", ">", "&&"), arguments))


def links(page):
    inline = (child for token in tokens(page) for child in token.children or [])
    return list(filter(None, (each.attrGet("href") or each.attrGet("src") for each in inline)))


def anchors(page):
    """As GitHub makes them of headings."""
    found = tokens(page)
    headings = (found[n + 1].content for n, t in enumerate(found) if t.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
