"""Download what the lab needs, once, into a cache: $HIVE_LAB or ~/.cache/hive-lab."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("HIVE_LAB") or Path.home() / ".cache/hive-lab").resolve()

GOLANGCI = "2.12.2"

# Hive logs through Log4j 2, YARN and its containers through Log4j 1; each gets its own bridge first.
JAR_FOLDERS = {
    "log4j2": ["log4j-slf4j-impl-*", "log4j-1.2-api-*"],
    "log4j1": ["slf4j-reload4j-*", "slf4j-log4j12-*"],
    "unused": ["hadoop-client-api-*", "servlet-api-2*", "jetty-6*", "jetty-util-6*"],
    "last": ["jetty-runner-*", "hive-exec-*"],  # These two bundle older copies of other jars.
}
# The jars hold no schema scripts. This archive has them for both versions.
METASTORE_ARCHIVE = "org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin"
SCHEMA_SCRIPTS = {"3": "hive-schema-3.1.0.derby.sql", "4": "hive-schema-4.0.0.derby.sql"}


def require(advice: str, *programs: str) -> str:
    """Return the first of the programs that is installed."""
    for program in programs:
        if path := shutil.which(program):
            return path
    sys.exit(f"The lab needs {' or '.join(programs)} on PATH: {advice}.")


def call(*command: str | Path, cwd: Path | None = None) -> None:
    """Run a command quietly, since callers read this program's output."""
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")


def cached(name: str, description: str, build: Callable[[Path], None]) -> Path:
    """Return a folder of the cache, building it in place unless a whole one is there."""
    folder, unfinished = CACHE / name, CACHE / f"{name}.unfinished"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if unfinished.exists() or not folder.exists():
            print(f"Installing {description} in {folder}", file=sys.stderr, flush=True)
            unfinished.touch()
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            unfinished.unlink()
    return folder


def maven(*arguments: str | Path) -> None:
    call(require("install Apache Maven, which downloads Hive", "mvn"), "-B", "-q", *arguments, cwd=CACHE)


def conda_forge(name: str, packages: str, advice: str = "install one") -> Path:
    """An environment with these packages, which spaces separate."""

    def build(folder: Path) -> None:
        conda = require(advice, "micromamba", "mamba", "conda")
        call(conda, "create", "-y", "-q", "-p", folder, "-c", "conda-forge", *packages.split())

    return cached(name, packages, build)


def java8_home() -> Path:
    """Hive 3.1, and Hive 4.0 on YARN, need Java 8."""
    if home := os.environ.get("JAVA8_HOME"):
        if not Path(home, "bin/java").exists():
            sys.exit(f"JAVA8_HOME is {home}, which has no bin/java.")
        return Path(home)

    return conda_forge("jdk8", "openjdk=8", "install one, or set JAVA8_HOME to a JDK 8")


def golangci_lint() -> Path:
    return conda_forge(f"golangci-lint-{GOLANGCI}", f"golangci-lint={GOLANGCI}") / "bin/golangci-lint"


def cyrus_sasl() -> Path:
    """An environment with Python's binding of Cyrus SASL, which has no build for a later Python."""
    return conda_forge("cyrus-sasl", "python=3.9 sasl")


def classpath(major: str, logging: str = "log4j2") -> str:
    def build(folder: Path) -> None:
        maven(
            "-f",
            HERE / "pom.xml",
            f"-Phive{major}",
            "dependency:copy-dependencies",
            "-DincludeScope=runtime",
            f"-DoutputDirectory={folder}",
            f"-DmarkersDirectory={folder / 'markers'}",
        )
        for name, patterns in JAR_FOLDERS.items():
            (folder / name).mkdir()
            for jar in [jar for pattern in patterns for jar in folder.glob(pattern)]:
                jar.rename(folder / name / jar.name)

    jars = cached(f"hive{major}", f"Hive {major} (about 300 MB)", build)
    return f"{jars}/{logging}/*:{jars}/*:{jars}/last/*"


def schema_scripts() -> Path:
    def build(folder: Path) -> None:
        maven("dependency:copy", f"-Dartifact={METASTORE_ARCHIVE}", f"-DoutputDirectory={folder}")
        [download] = folder.glob("*.tar.gz")
        with tarfile.open(download) as archive:
            for member in archive:
                name = Path(member.name).name
                if name in SCHEMA_SCRIPTS.values() and (script := archive.extractfile(member)):
                    (folder / name).write_bytes(script.read())
        download.unlink()

    return cached("schemas", "the metastore's schemas", build)


def acid_metastore(major: str) -> Path:
    """An empty Derby database with the transaction tables, which Hive does not create by itself."""

    def build(folder: Path) -> None:
        folder.mkdir()
        sqlline: list[str | Path] = [java8_home() / "bin/java", "-cp", classpath(major), "sqlline.SqlLine"]
        script = schema_scripts() / SCHEMA_SCRIPTS[major]
        call(*sqlline, "-u", "jdbc:derby:metastore;create=true", "-n", "APP", "-p", "mine", "-f", script, cwd=folder)

    return cached(f"acid{major}", f"a transactional metastore for Hive {major}", build) / "metastore"


def python(requirements: str) -> Path:
    """The interpreter of a virtual environment with exactly these pinned packages."""
    pins = HERE / requirements

    def build(folder: Path) -> None:
        call(sys.executable, "-m", "venv", folder)
        call(folder / "bin/python", "-m", "pip", "install", "-q", "-r", pins)

    revision = hashlib.sha256(pins.read_bytes() + sys.version.encode()).hexdigest()[:8]
    return cached(f"venv-{revision}", f"Python packages ({requirements})", build) / "bin/python"
