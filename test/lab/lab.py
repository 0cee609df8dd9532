#!/usr/bin/env python3
"""Run a real HiveServer2 on Tez, with a Derby metastore and the local file system. Linux only."""

import argparse
import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import install
import settings

START_SECONDS = 240
JAVA17_OPENS = (
    "java.net java.util java.util.concurrent java.util.concurrent.atomic java.util.regex "
    "java.lang java.lang.reflect java.io java.nio java.time sun.nio.ch"
)


@dataclass
class Lab:
    port: int
    hive: str = "4"
    yarn: bool = False
    acid: bool = False
    whitelist: bool = False
    heap: str = "1g"
    java17: bool = False
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def run(self) -> Path:
        # Not in the cache: Hive 4 finds no rows in a transactional table below a folder such as .cache.
        return Path(tempfile.gettempdir()).resolve() / f"hive-lab-{self.port}"

    @property
    def url(self) -> str:
        return f"jdbc:hive2://127.0.0.1:{self.port}/default"

    def up(self) -> None:
        """Start from an empty warehouse."""
        self.down()
        deadline = time.monotonic() + 5  # A killed server lets go of its ports last.
        while not is_free(self.port):
            if time.monotonic() > deadline:
                sys.exit(f"Port {self.port} is in use.")
            time.sleep(0.1)
        shutil.rmtree(self.run, ignore_errors=True)
        self.run.mkdir()
        (self.run / "conf").mkdir()
        self.configure_hive()
        servers = [self.start("org.apache.hive.service.server.HiveServer2", self.heap, "log4j2", self.port)]
        if self.yarn:
            self.configure_yarn()
            package = "org.apache.hadoop.yarn.server"
            servers.append(self.start(f"{package}.resourcemanager.ResourceManager", "512m", "log4j1", self.port + 1))
            servers[-1].await_port()
            servers.append(self.start(f"{package}.nodemanager.NodeManager", "512m", "log4j1", self.port + 2))
        for server in servers:
            server.await_port()

    def configure_hive(self) -> None:
        site = settings.hive(self.run, self.port) | (settings.YARN_TEZ if self.yarn else settings.LOCAL_TEZ)
        if self.acid:
            shutil.copytree(install.acid_metastore(self.hive), self.run / "metastore")
            site |= settings.ACID
        if self.whitelist:
            site |= settings.WHITELIST
        settings.write_xml(self.run / "conf/hive-site.xml", site | self.extra)
        settings.write_xml(self.run / "conf/core-site.xml", self.extra_under("hadoop."))

    def configure_yarn(self) -> None:
        conf = self.run / "conf"
        site = settings.yarn(self.run, self.port, install.classpath(self.hive, "log4j1"))
        settings.write_xml(conf / "yarn-site.xml", site | self.extra_under("yarn."))
        settings.write_xml(conf / "mapred-site.xml", {"mapreduce.shuffle.port": self.port + settings.PORTS - 1})
        settings.write_xml(conf / "capacity-scheduler.xml", settings.QUEUES)
        (conf / "log4j.properties").write_text(settings.LOG4J)

    def extra_under(self, prefix: str) -> dict[str, str]:
        return {key: value for key, value in self.extra.items() if key.startswith(prefix)}

    def start(self, main: str, heap: str, logging: str, port: int) -> "Server":
        environment = os.environ | {"HADOOP_HOME": str(self.run)}
        if self.java17:
            java = [install.require("install Java 17", "java")]
            java += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in JAVA17_OPENS.split()]
        else:
            environment["JAVA_HOME"] = str(install.java8_home())
            java = [f"{environment['JAVA_HOME']}/bin/java"]
        # A lab is thrown away young, so it gains nothing from syncing its metastore.
        java += [f"-Xmx{heap}", f"-Dhive.log.dir={self.run}", "-Dderby.system.durability=test"]
        output = self.run / f"{main.rsplit('.', 1)[1]}.out"
        with output.open("w") as out:
            process = subprocess.Popen(
                [*java, "-cp", f"{self.run}/conf:{install.classpath(self.hive, logging)}", main],
                cwd=self.run,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                start_new_session=True,
            )
        output.with_suffix(".pid").write_text(str(process.pid))
        return Server(process, port, output)

    def down(self) -> None:
        """Kill the servers, then their containers. Nothing that they hold is worth a clean shutdown."""
        while victims := self.processes():
            for pid in victims:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.1)

    def processes(self) -> list[int]:
        """Containers leave their server's process group, so they are known by their working folder."""
        servers = {int(file.read_text()) for file in self.run.glob("*.pid")}
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                pid, cwd = int(process.name), (process / "cwd").readlink()
                if (cwd == self.run and os.getpgid(pid) in servers) or cwd.is_relative_to(self.run / "nm-local"):
                    found.append(pid)
        return found

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Keep the lab up for a block, and remove it however the block ends. HIVE_LAB_KEEP spares its logs."""
        endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        for ending in endings:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
        try:
            self.up()
            yield
        finally:
            for ending in endings:
                signal.signal(ending, signal.SIG_IGN)
            self.down()
            if not os.environ.get("HIVE_LAB_KEEP"):
                shutil.rmtree(self.run, ignore_errors=True)


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int
    output: Path

    def await_port(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.1)
        logs = [log for log in (self.output.with_name("hive.log"), self.output) if log.exists()]
        tails = "\n".join(log.read_text(errors="replace")[-3000:] for log in logs)
        sys.exit(f"{self.output.stem} did not start:\n{tails}")


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
        return True


def free_port() -> int:
    """The first of enough free ports for a lab, below the range that the kernel gives to connections."""
    while True:
        port = random.randrange(20000, 32000, settings.PORTS)
        if not Lab(port).run.exists() and all(is_free(port + i) for i in range(settings.PORTS)):
            return port


def key_value(pair: str) -> tuple[str, str]:
    key, value = pair.split("=", 1)
    return key, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "action",
        choices=["up", "down", "hold", "classpath", "java", "python", "lint-python", "golangci-lint", "cyrus-sasl"],
        help="hold is up, then down when standard input closes; the last six install a tool and print its path",
    )
    add("--hive", choices=["4", "3"], default="4", help="4.0.1 or 3.1.3")
    add("--port", type=int, default=10000, help="HiveServer2's, or 0 for any; YARN takes the next nine")
    add("--yarn", action="store_true", help="run Tez in real YARN containers, not in local mode")
    add("--acid", action="store_true", help="allow transactional tables")
    add("--whitelist", action="store_true", help="turn on SQL-standard authorization, which limits SET")
    add("--heap", default="1g", help="HiveServer2's heap, which local-mode tasks share")
    add("--java17", action="store_true", help="use the java on PATH; only Hive 4 in local mode runs on it")
    add("--set", action="append", default=[], type=key_value, metavar="KEY=VALUE", help="add to the *-site.xml files")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    port = args.port or free_port()
    lab = Lab(port, args.hive, args.yarn, args.acid, args.whitelist, args.heap, args.java17, dict(args.set))
    match args.action:
        case "up":
            try:
                lab.up()
            except BaseException:
                lab.down()
                raise
            print(lab.url, lab.run)
        case "hold":
            with lab.running():
                print(lab.url, lab.run, flush=True)
                sys.stdin.read()
        case "down":
            lab.down()
        case "classpath":
            print(install.classpath(args.hive))
        case "java":
            print(install.java8_home() / "bin/java")
        case "python":
            print(install.python("requirements.txt"))
        case "golangci-lint":
            print(install.golangci_lint())
        case "cyrus-sasl":
            print(install.cyrus_sasl())
        case "lint-python":
            print(install.python("requirements-lint.txt"))


if __name__ == "__main__":
    main()
