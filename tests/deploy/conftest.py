import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import psycopg
import pytest
from deploy.export_engines import in_python, in_sql, query_duckdb, query_postgres, query_sqlite


@pytest.fixture(scope="session")
def postgres():
    """A connection to a server that the tests start, which listens only on a socket in its own folder."""
    # Debian keeps the server's programs off the PATH.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        if os.environ.get("GLASSGAP_REQUIRE_POSTGRES"):
            pytest.fail("GLASSGAP_REQUIRE_POSTGRES is set, but PostgreSQL's initdb was not found")
        pytest.skip("PostgreSQL's initdb was not found (on Debian: apt-get install postgresql)")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="glassgap-") as folder:
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        run(
            [
                initdb,
                "data",
                "--username=tester",
                "--auth=trust",
                "--encoding=UTF8",
                "--locale=C",
                "--no-sync",
            ]
        )
        control = [Path(initdb).resolve().with_name("pg_ctl"), "--pgdata=data", "--log=log", "--wait"]
        run([*control, f"--options=-c listen_addresses='' -c fsync=off -p 5432 -k '{folder}'", "start"])
        try:
            with psycopg.connect(host=folder, port=5432, user="tester", dbname="postgres") as connection:
                yield connection
        finally:
            run([*control, "--mode=immediate", "stop"])


@pytest.fixture
def engine_named(request):
    def engine(name):
        """A function from a model, rows and the options of `export`, to what the export makes of the rows."""
        if name == "python":
            return in_python
        if name == "postgres":
            return partial(in_sql, partial(query_postgres, request.getfixturevalue("postgres")), dialect=name)
        run = query_sqlite if "sqlite" in name else query_duckdb
        return partial(in_sql, run, dialect=None if name.startswith("default") else name)

    return engine


@pytest.fixture(params=["default in sqlite", "default in duckdb", "postgres", "python"])
def engine(request, engine_named):
    return engine_named(request.param)


@pytest.fixture(params=["default in sqlite", "default in duckdb", "sqlite", "duckdb", "postgres"])
def database(request, engine_named):
    return engine_named(request.param)
