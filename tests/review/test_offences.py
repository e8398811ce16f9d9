import pytest

from phoneshell_pipeline.review.attempt_details import attempt_details, in_words

ALARM = [{"open_app": "Clock"}, {"tap": "Alarms"}, {"tap": "Add"}, {"tap": "Save"}]
REMINDER = [{"open_app": "Reminders"}, {"tap": "New Reminder"}, {"type": "Oil the table"}]
ABOUT = [{"open_app": "Settings"}, {"tap": "General"}, {"tap": "About"}]


@pytest.mark.slow
def test_the_steps_that_made_forbidden_changes_are_found_among_the_others(lab):
    lab.phone()
    lab.task(solution=[*ALARM, *REMINDER, *ABOUT], side_effects={})
    (grade,) = lab.sweep(agents=["reference"])
    details = attempt_details(lab.store, lab.project.checker, grade.attempt_id)
    save, typing = (step for step in details.actions if step.step in details.offences)
    assert in_words(save) == "tap Save" and "Oil the table" in typing.typed
    assert "added a row in alarms" in details.offences[save.step]
    assert details.key_frame == save.frame_before
