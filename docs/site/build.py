"""Builds the manual's site in build/docs/html. `make docs` runs this, and any warning fails it.

The pages are first gathered in build/docs/source, in the repository's own layout. So a relative link that
works on GitHub works on the site too.
"""

import re
import shutil
import sys
from pathlib import Path

import reference
from sphinx.cmd.build import build_main

SITE = Path(__file__).resolve().parent
DOCS = SITE.parent
ROOT = DOCS.parent
README = ROOT / "README.md"
BUILD = ROOT / "build/docs"
SOURCE = BUILD / "source"
HTML = BUILD / "html"

LOCAL_LINK = re.compile(r"\]\(([^):#]+)[#)]")
TABLE_ROWS_PAGE = re.compile(r"(?m)^\| \[.*?\]\((docs/[^)#]+\.md)\)")
UNLISTED = "---\norphan: true\n---\n"  # a page that links lead to, but the sidebar does not


def gather() -> None:
    shutil.copytree(DOCS, SOURCE / "docs", ignore=shutil.ignore_patterns(SITE.name, "*.md"))
    write("index.md", front_page())
    for name, text in reference.pages():
        write(f"reference/{name}.rst", text)
    for page in DOCS.glob("*.md"):
        write(f"docs/{page.name}", read(page).replace("](../README.md", "](../index.md"))
    for page in [README, *DOCS.glob("*.md")]:
        for link in LOCAL_LINK.findall(read(page)):
            target = (page.parent / link).resolve()
            if target.exists() and target != README and not target.is_relative_to(DOCS):
                show(target)


def front_page() -> str:
    """The README, and the sidebar. Its pages follow the README's table, and any others come last."""
    readme = read(README)
    every_page = sorted(f"docs/{page.name}" for page in DOCS.glob("*.md"))
    manual = list(dict.fromkeys(TABLE_ROWS_PAGE.findall(readme) + every_page))
    modules = [f"reference/{module.__name__}" for module in reference.public_modules()]
    return readme + sidebar_part("Manual", manual) + sidebar_part("Reference", modules)


def sidebar_part(caption: str, pages: list[str]) -> str:
    return "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""])


def show(path: Path) -> None:
    """Give a file or a folder of the repository a page. MyST leads a link to `a.py` to the page `a.py.md`."""
    name = path.relative_to(ROOT).as_posix()
    if path.is_dir():
        scripts = sorted(path.glob("*.py"))
        for script in scripts:
            show(script)
        body = "\n".join(f"- [{script.name}]({path.name}/{script.name})" for script in scripts)
    else:
        language = "python" if path.suffix == ".py" else "text"
        body = f"````{language}\n{read(path)}\n````"
    write(f"{name}.md", f"{UNLISTED}# {name}\n\n{body}\n")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def write(name: str, text: str) -> None:
    path = SOURCE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def main() -> int:
    shutil.rmtree(
        BUILD, ignore_errors=True
    )  # an incremental build would repeat no warning, and keep old pages
    gather()
    status = build_main(["--quiet", "--fail-on-warning", "--conf-dir", str(SITE), str(SOURCE), str(HTML)])
    if status == 0:
        print(f"The manual is at {(HTML / 'index.html').as_uri()}")
    return status


if __name__ == "__main__":
    sys.exit(main())
