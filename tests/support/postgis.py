"""A real PostGIS server on loopback, with the programs that scripts/dev installs."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

PASSWORD = "se/cr.et42"


class Server:
    def __init__(self, port):
        self.port = port
        self.address = f"dbname='gis' host=127.0.0.1 port={port} user='gis' password='{PASSWORD}'"

    def sql(self, statements, database="gis"):
        words = [_program("psql"), "-XqtA", "-v", "ON_ERROR_STOP=1", f"{self.address} dbname={database}"]
        run = subprocess.run(words, input=statements, capture_output=True, text=True)
        assert not run.returncode, run.stderr
        return run.stdout.split()

    @contextmanager
    def open_transaction(self, statement):
        """Another client has run the statement, and keeps its locks until the block ends. Then it commits."""
        words = [_program("psql"), "-XqtA", "-v", "ON_ERROR_STOP=1", self.address]
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
            print(f"BEGIN; {statement}; SELECT 'done';", file=client.stdin, flush=True)
            assert "done\n" in iter(client.stdout.readline, "")
            yield
            client.communicate("COMMIT;")

    def table(self, name, schema="public"):
        return f'{self.address} table="{schema}"."{name}" (geom)'


def _program(name):
    return str(Path(os.environ["POSTGRES_PROGRAMS"], name))


@contextmanager
def running_server():
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL does not run as root
    with TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        server = Server(probe.getsockname()[1])
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(name, *words):
            subprocess.run([_program(name), "-D", "data", *words], cwd=folder, user=user, env={}, check=True)

        run("initdb", "-U", "gis", "-E", "UTF8", "--no-sync", "--auth=scram-sha-256", "--pwfile=password")
        options = f"-p {server.port} -h 127.0.0.1 -k {folder} -c fsync=off"
        run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            server.sql("CREATE DATABASE gis", database="postgres")
            server.sql("CREATE SCHEMA postgis; CREATE EXTENSION postgis SCHEMA postgis")
            server.sql("ALTER DATABASE gis SET search_path = public, postgis")
            yield server
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
