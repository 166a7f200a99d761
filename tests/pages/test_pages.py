import pytest

from unhiss import pages
from unhiss.errors import FileError
from unhiss.pages.figures import SERIES, embed, styled_figure


def plot(label):
    with styled_figure() as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [1, 2], label=label)
        axes.legend()
        return embed(figure, label)


def test_a_figure_follows_the_theme_and_is_repeatable():
    svg = plot("classic")
    assert "stroke: var(--series-1)" in svg
    assert not any(colour in svg for colour in SERIES)
    assert svg == plot("classic")


def test_a_label_stays_text():
    svg = plot(f'"><script>$x^$ fill: {SERIES[0]}')
    assert "<script" not in svg
    assert f"$x^$ fill: {SERIES[0]}</text>" in svg


def test_a_page_is_not_replaced_unasked(tmp_path):
    page = tmp_path / "page.html"
    with pages.claim(page) as write:
        write(pages.render("pages/base.html"))
    assert "--accent" in page.read_text(encoding="utf-8")
    with pytest.raises(FileError, match="already exists"), pages.claim(page):
        pytest.fail("work was started")
