import threading

from phoneshell_pipeline.claims import FileClaims


def test_asking_who_holds_a_claim_never_makes_taking_it_fail(tmp_path):
    claims, done = FileClaims(tmp_path), threading.Event()

    def ask():
        while not done.wait(0.0001):
            claims.holder("device/a")

    (asker := threading.Thread(target=ask)).start()
    try:
        for _ in range(100):
            claims.take("device/a").release()
    finally:
        done.set()
        asker.join()
    assert claims.holder("device/a") is None
    held = claims.take("device/a", "doctor")
    assert claims.holder("device/a").startswith("doctor") and claims.take("device/a") is None
    held.release()
