import psutil

from glassgap.execution.launch import launch, launched_ahead


def test_a_worker_started_ahead_is_used_and_a_spare_one_is_stopped():
    before = set(psutil.Process().children())
    with launched_ahead(2):
        ahead = {child.pid: child for child in set(psutil.Process().children()) - before}
        process, noise = launch()
    with process, noise:
        assert ahead.pop(process.pid).is_running()
        process.kill()
    [spare] = ahead.values()
    assert not spare.is_running()
