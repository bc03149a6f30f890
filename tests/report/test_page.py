"""The page, and a notebook's HTML."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest

import kmeansx
from tests.support.members import MEMBERS, members_pipeline

pytestmark = pytest.mark.filterwarnings("error")
MARKUP = '"><img src=x onerror=a()><script>$\\frac$ {{7*7}}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def values(self, attribute):
        return [own[attribute] for _, own in self.tags if attribute in own]


def test_the_page_stands_alone(tmp_path):
    found = kmeansx.describe(members_pipeline().fit(MEMBERS), MEMBERS)
    assert found.to_html(tmp_path / "page.html") is None
    html = (tmp_path / "page.html").read_text("utf-8")
    assert html == found.to_html()
    page = Page(html)
    assert [source[:18] for source in page.values("src")] == ["data:image/svg+xml"] * 2
    assert page.values("href") == [f"#{name}" for name in page.values("id")]
    assert f"{found.means.income[1]:,.0f}" in page.texts
    assert {str(name) for name in found.outliers.member_id} <= set(page.texts)


def test_names_and_cells_stay_text():
    columns = {MARKUP: [1.0, 2, 30, 31], "所得\0": [1, 2, 3, 4]}
    X = pd.DataFrame(columns | {"kind": [MARKUP, MARKUP, "b", "b"]}, [MARKUP] * 4)
    found = kmeansx.describe(kmeansx.KMeans(2).fit(X[list(columns)]), X)
    choice = kmeansx.choose_k(X[list(columns)], range(1, 3))
    for html in choice._repr_html_(), found._repr_html_(), found.to_html(title=MARKUP):
        page = Page(html)
        assert any(MARKUP[:30] in text for text in page.texts)
        assert "script" not in dict(page.tags) and not page.values("onerror")
    for source in page.values("src"):
        picture = ElementTree.fromstring(base64.b64decode(source.partition(",")[2]))
        assert "所得" in "".join(picture.itertext())
        assert not any(element.tag.endswith("script") for element in picture.iter())
