import socket

import pandas as pd
import pytest

from phoneshell_pipeline.cli.review import print_top
from testkit.review_nights import DONE, LOST, night, run, tree


@pytest.mark.slow
def test_list_show_and_label_from_the_terminal(lab):
    near, first, second, _ = night(
        lab, "one", run(tree("Model Numbr"), answer="All \x1b[2Jdone [bold]"), run(LOST), run(LOST), run(DONE)
    )
    night(lab, "two", run(LOST, turns=30, claimed_success=False))

    listed = lab.json("review", "list", "--sweep", "one", "--limit", 0)
    assert [(row["rank"], row["attempt_id"]) for row in listed] == [(1, near), (2, first), (3, second)]
    assert {"task_id", "agent", "score", "reasons"} <= listed[0].keys()

    shown = lab.cli("review", "show", near).stdout
    assert 'check 1 is nearly true: StaticText "Model Numbr"' in shown
    assert "[bold]" not in shown and "it succeeded" not in shown
    assert "said that it succeeded. All  [2Jdone [bold]" in lab.cli("review", "show", near, "--claim").stdout

    lab.cli("review", "label", first, "genuine_failure", "--repeats", "--author", "ada")
    assert pd.read_parquet(lab.root / "var/store/review_queue")["attempt_id"].tolist() == [near]
    reasons = pd.read_parquet(lab.root / "var/store/labels").set_index("attempt_id")["reason"]
    assert reasons[second] == f"(as a repeat of {first})"


def test_the_top_of_the_queue_folds_repeats(lab, capsys):
    first, second = night(lab, "one", run(LOST), run(LOST))
    print_top(lab.project, "one", 5)
    printed = capsys.readouterr().out
    assert first in printed and second not in printed and "and 1 more like it" in printed


@pytest.mark.slow
def test_an_unknown_sweep_and_a_busy_port_are_bad_input(lab):
    night(lab, "monday", run(LOST))
    assert 'did you mean "monday"' in lab.cli("review", "list", "--sweep", "mondy", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in lab.cli("review", "serve", "--port", taken.getsockname()[1], status=2).stderr
