from markdown_it import MarkdownIt

from phoneshell_pipeline.orchestration.metadata import attempt_link, preview


def test_a_preview_links_its_attempts_and_keeps_other_text_as_text():
    said = "a | b\n\n# ![x](/y.png) <img src=z> `c` *d* &amp; \\"
    shown = preview({"attempt": attempt_link("night.0001.1"), "said": said} for _ in range(17))
    tokens = MarkdownIt().enable("table").parse(shown["preview"].value)
    cells = [token.children for token in tokens if token.type == "inline"]
    assert cells[2][0].attrs == {"href": "http://127.0.0.1:3001/attempts/night.0001.1"}
    assert [(part.type, part.content) for part in cells[3]] == [("text", " ".join(said.split()))]
    assert (shown["dagster/row_count"], len(cells), cells[-1][0].content) == (17, 2 + 2 * 15 + 1, "and 2 more")
