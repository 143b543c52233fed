"""Reads one of testledger's outputs with other people's code, and prints what that saw as JSON.

Usage: readers.py FORMAT FILE TOOLS, where TOOLS is the folder of .ci/install-validators.
"""

# Some of these packages have no types.
# mypy: disable-error-code="import-untyped"

import json
import shutil
import sys
from collections.abc import Callable
from html.parser import HTMLParser
from pathlib import Path

import cmarkgfm
import jsonschema
import junitparser
from google.protobuf import json_format
from in_toto_attestation.predicates.test_result.v0 import test_result_pb2
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.resource_descriptor import ResourceDescriptor
from in_toto_attestation.v1.statement import Statement
from playwright.sync_api import sync_playwright


def junit(path: Path) -> object:
    """Each testcase's results, by its class and name."""
    suites = junitparser.JUnitXml.fromfile(str(path))
    return {
        f"{case.classname}::{case.name}": [type(result).__name__ for result in case.result]
        for suite in suites
        for case in suite
    }


def ctrf(path: Path) -> object:
    """The ways in which it breaks the schema."""
    package = Path(sys.argv[3], "node/node_modules/ctrf")
    schema = json.loads(max(package.glob("dist/ctrf-schema-*.json")).read_bytes())
    errors = jsonschema.Draft7Validator(schema).iter_errors(json.loads(path.read_bytes()))
    return [error.message for error in errors]


def in_toto(path: Path) -> object:
    """The predicate's result. Unknown fields and invalid descriptors raise."""
    statement = json_format.Parse(path.read_bytes(), statement_pb2.Statement())
    Statement.copy_from_pb(statement).validate()
    predicate = json_format.ParseDict(
        json.loads(path.read_bytes())["predicate"], test_result_pb2.TestResult()
    )
    for descriptor in predicate.configuration:
        ResourceDescriptor.copy_from_pb(descriptor).validate()
    return predicate.result


class Rendered(HTMLParser):
    """The tags of a page, and its text inside and outside code."""

    def __init__(self) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.text = {"code": "", "prose": ""}
        self.within = "prose"

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        if tag == "code":
            self.within = "code"

    def handle_endtag(self, tag: str) -> None:
        if tag == "code":
            self.within = "prose"

    def handle_data(self, data: str) -> None:
        self.text[self.within] += data


def markdown(path: Path) -> object:
    """What GitHub's parser makes of it, with raw HTML let through."""
    options = cmarkgfm.Options.CMARK_OPT_UNSAFE
    page = Rendered()
    page.feed(cmarkgfm.github_flavored_markdown_to_html(path.read_text("utf-8"), options))
    return {"tags": sorted(page.tags), **page.text}


def html(path: Path) -> object:
    """What Chromium makes of it on a phone, with everything unfolded."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 800})
        requests: list[str] = []
        complaints: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.resolve().as_uri())
        page.eval_on_selector_all("details", "all => all.forEach(it => it.open = true)")
        seen = {
            "requests": len(requests),
            "complaints": list(complaints),
            "text": page.inner_text("body"),
            "width": page.evaluate("document.documentElement.scrollWidth"),
            "active": page.locator("script, img, iframe, form, a:not([href^='#'])").count(),
        }
        backgrounds = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        script_ran = page.evaluate(
            """() => {
                const script = Object.assign(document.createElement("script"), { text: "window.ran = true" });
                document.body.append(script);
                return window.ran === true;
            }"""
        )
        return {**seen, "backgrounds": len(backgrounds), "script_ran": script_ran}


READERS: dict[str, Callable[[Path], object]] = {
    "junit": junit,
    "ctrf": ctrf,
    "in-toto": in_toto,
    "markdown": markdown,
    "html": html,
}

if __name__ == "__main__":
    json.dump(READERS[sys.argv[1]](Path(sys.argv[2])), sys.stdout)
