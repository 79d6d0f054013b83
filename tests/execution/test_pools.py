from contextlib import ExitStack, closing

import pytest
from distributed import Client, LocalCluster
from small_runs import plan_of, small_dataset
from troublemakers import Troublemaker

from glassgap import CustomModel
from glassgap.execution.cluster import DaskPool
from glassgap.execution.options import RunOptions
from glassgap.execution.pool import LocalPool
from glassgap.protocol.jobs import steps_of


@pytest.mark.parametrize("kind", [LocalPool, DaskPool])
def test_a_fit_whose_process_was_killed_is_tried_again(kind, tmp_path):
    custom = CustomModel("unlucky", Troublemaker("dies once", str(tmp_path)), "shaped")
    plan = plan_of(small_dataset(), models=[], custom=custom)
    job = steps_of(plan)[0].then({})[0].works[0]
    with ExitStack() as stack:
        client = None
        if kind is DaskPool:
            cluster = LocalCluster(n_workers=1, processes=False, dashboard_address=None)
            client = stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))
        pool = stack.enter_context(closing(kind(RunOptions(jobs=1, scheduler=client))))
        pool.submit(job, plan.dataset)
        record = pool.events.get()
    assert (record.status, record.reason) == ("done", None)
    assert len(list(tmp_path.iterdir())) == 2
