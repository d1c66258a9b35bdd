"""A real Apache Spark with a master, two workers and an executor on each, all on loopback.

A process can have only one Spark, and another suite has its own, so the driver is in a child."""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

from tests.support.process import HOST
from tests.support.server import wait_until

LIBRARIES = Path("build/interop/cluster/libs").resolve()
JAVA_OPTIONS = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Duser.timezone=UTC"
EXECUTOR_COUNT = 2
SETTINGS = {
    "spark.master": f"local-cluster[{EXECUTOR_COUNT},1,640]",
    "spark.driver.host": HOST,
    "spark.driver.bindAddress": HOST,
    "spark.driver.memory": "640m",
    "spark.executor.memory": "640m",
    "spark.driver.extraClassPath": f"{LIBRARIES}/*",
    "spark.executor.extraClassPath": f"{LIBRARIES}/*",
    "spark.driver.extraJavaOptions": JAVA_OPTIONS,
    "spark.executor.extraJavaOptions": JAVA_OPTIONS,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    # A retry would hide a failed read.
    "spark.task.maxFailures": "1",
}


def executors():
    """The number of tasks that each has completed."""
    store = SparkSession.active().sparkContext._jsc.sc().statusStore()
    listed = store.executorList(True)
    summaries = [listed.apply(index) for index in range(listed.size())]
    return [summary.completedTasks() for summary in summaries if summary.id() != "driver"]


def start(folder, settings):
    # Workers write beside the jars, so those are linked from a folder of the test's own.
    for name in ["bin", "jars", "python"]:
        (folder / name).symlink_to(Path(pyspark.__file__).with_name(name))
    os.environ.update(SPARK_HOME=str(folder), SPARK_LOCAL_IP=HOST, SPARK_LOCAL_HOSTNAME=HOST)
    os.environ.update(PYSPARK_PYTHON=sys.executable, TZ="UTC")
    time.tzset()
    os.chdir(folder)
    SparkSession.builder.config(map=SETTINGS | settings | {"spark.local.dir": folder}).getOrCreate()
    wait_until(lambda: len(executors()) == EXECUTOR_COUNT, "the executors start", timeout_s=300)


def run(sql):
    try:
        return [tuple(row) for row in SparkSession.active().sql(sql).collect()]
    except Exception as error:
        # Errors from Java cannot be passed to another process.
        lines = [line for line in str(error).splitlines() if not line.startswith("\t")]
        raise RuntimeError("\n".join(lines)) from None


def read_rdd(options):
    context = SparkSession.active().sparkContext
    java = context._jvm
    none, given = java.scala.Option.empty(), java.scala.Some(java.PythonUtils.toScalaMap(options))
    rdd = java.org.apache.doris.spark.rdd.DorisSpark.dorisRDD(context._jsc.sc(), none, none, given)
    return [tuple(row) for row in rdd.collect()]


def stop():
    SparkSession.active().stop()


class SparkCluster:
    def __init__(self, folder, settings):
        self.driver = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self.driver.submit(start, folder, settings).result()

    def rows(self, sql):
        return self.driver.submit(run, sql).result()

    def rdd_rows(self, options):
        """Through the connector's older interface."""
        return self.driver.submit(read_rdd, options).result()

    def task_counts(self):
        return self.driver.submit(executors).result()

    def close(self):
        self.driver.submit(stop).result()
        self.driver.shutdown()
