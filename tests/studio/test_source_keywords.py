"""The source pane takes its keywords from the reader."""


def test_a_word_is_a_keyword_only_where_the_reader_takes_it_for_one(page, serve, tmp_path):
    path = tmp_path / "idler.brain"
    path.write_text("input wait flag\ntree t\n  wait until wait as rest\noutput until = t\n")
    page.goto(serve(path))
    keywords = page.locator(".source .keyword")
    keywords.first.wait_for(state="attached", timeout=60_000)
    expected = ["input", "flag", "tree", "wait", "until", "as", "output"]
    assert keywords.all_text_contents() == expected


def test_phrases_and_the_blocks_of_a_list(page, serve, tmp_path):
    path = tmp_path / "counter.brain"
    path.write_text("each up up to 2\n  input one one of a, b\noutput y = sum(up.id for up)\n")
    page.goto(serve(path))
    keywords = page.locator(".source .keyword")
    keywords.first.wait_for(state="attached", timeout=60_000)
    assert " ".join(keywords.all_text_contents()) == "each up to input one of output sum for"
