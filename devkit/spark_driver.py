"""The Spark application that devkit/spark.py starts. It answers each line of JSON with another."""

import json
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from pyspark.sql import SparkSession


class Driver:
    """Each method is a request."""

    def __init__(self, settings: dict[str, str]) -> None:
        self.spark = SparkSession.builder.config(map=settings).getOrCreate()
        self.background = ThreadPoolExecutor(1)
        self.started: list[Future[Any]] = []

    def sql(self, text: str) -> list[list[Any]]:
        return [list(row) for row in self.spark.sql(text).collect()]

    def set(self, settings: dict[str, str | None]) -> dict[str, str | None]:
        """Returns the earlier values. None is for a setting that is not set."""
        earlier = {key: self.spark.conf.get(key, None) for key in settings}
        for key, value in settings.items():
            if value is None:
                self.spark.conf.unset(key)
            else:
                self.spark.conf.set(key, value)
        return earlier

    def python(self, code: str) -> Any:
        names = {"spark": self.spark, "result": None}
        exec(code, names)
        return names["result"]

    def start(self, text: str) -> None:
        self.started.append(self.background.submit(self.sql, text))

    def wait(self) -> None:
        while self.started:
            self.started.pop().result()


def main() -> None:
    driver = Driver(json.loads(sys.argv[1]))
    with open(int(sys.argv[2]), "w", buffering=1) as answers:
        for line in sys.stdin:
            method, *arguments = json.loads(line)
            start = time.perf_counter()
            try:
                answer = {"result": getattr(driver, method)(*arguments)}
            except Exception as error:
                answer = {"error": str(error)[:4000]}
            answer["seconds"] = time.perf_counter() - start
            print(json.dumps(answer, default=str), file=answers)
    driver.spark.stop()


main()
