"""The tests' cases for exported SQL, on Spark and MySQL, which are too heavy for the tests to start.

Install pyspark and pymysql in an environment of their own, and set CLIENTS_PYTHON to its interpreter. Spark
needs Java. MySQL runs only if MYSQLD names its server, which is started on a socket in a temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import suite

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from deploy import test_export_cleaning as cleaning
from deploy import test_exports as exports
from deploy import test_points_reasons_and_flags as extras
from deploy.export_engines import column_types, in_sql, plain_rows

CASES = [
    *((cleaning.test_the_model_and_each_export_clean_a_cell_alike, case) for case in cleaning.READ),
    *(
        (cleaning.test_a_cell_that_cannot_be_read_gets_null_from_sql_and_is_named, c)
        for c in cleaning.REFUSED
    ),
    *((cleaning.test_each_part_of_a_date_matches_the_calendar, part) for part in cleaning.DATE_PARTS),
    *((exports.test_exports_equal_the_model_on_every_kind_of_factor, task) for task in exports.TASKS),
    *((exports.test_sql_for_clean_input_gives_the_same_table, task) for task in exports.TASKS),
    *((exports.test_extreme_scores_do_not_overflow, task) for task in ("binary", "multiclass")),
    *((exports.test_clean_input_may_be_stored_in_another_type, *case) for case in exports.OTHER_TYPES),
    (extras.test_points_are_the_same_everywhere_and_stand_for_the_odds, {}),
    (extras.test_reasons_are_the_parts_that_lie_most_above_their_means,),
    (extras.test_broken_input_is_named_in_its_row,),
]


@contextmanager
def spark(folder):
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.warehouse.dir": folder,
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")

    def run(query, frame):
        frame.to_parquet(f"{folder}/data.parquet", coerce_timestamps="us")
        session.read.parquet(f"{folder}/data.parquet").createOrReplaceTempView("data")
        result = session.sql(query)
        return pd.DataFrame(map(tuple, result.collect()), columns=result.columns)

    try:
        yield session.version, run
    finally:
        session.stop()


@contextmanager
def mysql(folder):
    import pymysql

    socket = Path(folder, "socket")
    server = [os.environ["MYSQLD"], "--no-defaults", f"--datadir={folder}/data", f"--log-error={folder}/log"]
    server += ["--user=root"] * (os.geteuid() == 0)
    subprocess.run([*server, "--initialize-insecure"], check=True)

    def run(query, frame):
        names = ["`" + name.replace("`", "``") + "`" for name in frame]
        kinds = [kind.replace("TIMESTAMP", "DATETIME") for kind in column_types(frame).values()]
        cursor.execute("DROP TABLE IF EXISTS data")
        cursor.execute(f"CREATE TABLE data ({', '.join(map(' '.join, zip(names, kinds, strict=True)))})")
        cursor.executemany(f"INSERT INTO data VALUES ({', '.join(['%s'] * len(names))})", plain_rows(frame))
        cursor.execute(query)
        return pd.DataFrame(list(cursor.fetchall()), columns=[column[0] for column in cursor.description])

    with subprocess.Popen([*server, "--skip-networking", "--mysqlx=OFF", f"--socket={socket}"]) as process:
        try:
            while not socket.exists() and process.poll() is None:
                time.sleep(0.2)
            connection = pymysql.connect(unix_socket=str(socket), user="root")
            cursor = connection.cursor()
            cursor.execute("CREATE DATABASE trial")
            cursor.execute("USE trial")
            yield connection.get_server_info(), run
        finally:
            process.terminate()


def outcomes_in(dialect, run):
    for test, *arguments in CASES:
        if dialect == "mysql" and arguments == ["stored numbers ignore the marks"]:
            continue  # It cannot store infinity.
        try:
            test(*arguments, partial(in_sql, run, dialect=dialect))
        except Exception as error:  # noqa: BLE001
            print(f"  FAILED {test.__name__} {arguments}: {str(error)[:400]}", flush=True)
            yield False
        else:
            yield True


def main():
    python = os.environ.get("CLIENTS_PYTHON")
    suite.need(python, "CLIENTS_PYTHON, an interpreter that has pyspark and pymysql")
    asked = [python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
    sys.path.append(subprocess.run(asked, check=True, capture_output=True, text=True).stdout.strip())
    outcomes = []
    for start in (spark, mysql):
        if start.__name__ not in (sys.argv[1:] or ["spark", "mysql" * ("MYSQLD" in os.environ)]):
            continue
        with tempfile.TemporaryDirectory() as folder, start(folder) as (version, run):
            passes = list(outcomes_in(start.__name__, run))
        print(
            f"{start.__name__} {version}: {sum(passes)} of {len(passes)} cases agree with predict", flush=True
        )
        outcomes += passes
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
