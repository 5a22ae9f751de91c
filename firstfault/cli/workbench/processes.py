"""The long-running processes: `serve`, `worker` and `beat`."""

import gc
import os
import signal
import sys
from typing import Annotated, Any, Literal

import typer

from firstfault.cli.output import Exit, refuse
from firstfault.cli.workbench.database import database

CheckOption = Annotated[bool, typer.Option("--check", help="Only say, by the exit code, whether one is alive here.")]
DEFAULT_PORT = 8000
THREADS = 8
OBJECTS_PER_COLLECTION = 50_000
# Waitress reads 8 kB at a time by default, and spools a body to disk from 512 kB.
READ_BYTES = 2**20
BODY_IN_MEMORY_BYTES = 16 * 2**20
USUAL_BODY_BYTES = 8 * 2**20
# The server speaks no TLS, so an https address means that one proxy stands in front of it.
BEHIND_A_PROXY: dict[str, Any] = {
    "url_scheme": "https",
    "trusted_proxy": "*",
    "trusted_proxy_headers": "x-forwarded-for",
}


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = DEFAULT_PORT,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Serve the workbench. Without Redis, it also does the background and nightly work."""
    with database():
        from django.conf import settings
        from waitress.server import create_server

        from firstfault import embedded
        from firstfault.wsgi import application
        from workspace.credentials import create_sign_in_path
        from workspace.projects import owner

        try:
            server = create_server(
                application,
                host=host,
                port=port,
                threads=THREADS,
                ident="",
                recv_bytes=READ_BYTES,
                inbuf_overflow=BODY_IN_MEMORY_BYTES,
                max_request_body_size=settings.FIRSTFAULT_MAX_BODY_BYTES,
                asyncore_use_poll=True,
                **(BEHIND_A_PROXY if settings.FIRSTFAULT_URL.startswith("https://") else {}),
            )
        except (OSError, ValueError) as error:
            refuse(f"cannot listen on {host}:{port}: {error}. Choose another with --port (or `make run PORT=8001`)")
        address = settings.FIRSTFAULT_URL or _address(host, getattr(server, "effective_port", port))
        typer.echo(f"Firstfault is running at {address}")
        if settings.REDIS_URL:
            typer.echo("REDIS_URL is set, so screening is left to `firstfault worker` and `firstfault beat`.")
        # A team's logs are read by many, so there the link stops once the owner has used one.
        if not settings.REDIS_URL or owner().last_login is None:
            typer.echo(f"Sign in with this link, which works once:\n\n  {address}{create_sign_in_path(owner())}\n")
    if not settings.REDIS_URL:
        embedded.keep_worker()
    # A batch of spans makes many short-lived objects. At the default, they set off sweeps of everything loaded.
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    # glibc keeps freed memory up to twice the largest block it has freed. Until then, each body is paged in afresh.
    bytes(USUAL_BODY_BYTES)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server.run()


def worker(
    concurrency: Annotated[int | None, typer.Option(min=1, help="Processes. Default: one a core.")] = None,
    check: CheckOption = False,
) -> None:
    """Run a Celery worker, for screening and the nightly job."""
    processes = ["--concurrency", str(concurrency)] if concurrency else []
    _celery("worker", *processes, "--without-mingle", "--without-gossip", check=check)


def beat(check: CheckOption = False) -> None:
    """Run Celery beat, which tells the workers when to look for work."""
    # Nothing is worth keeping between starts: the database knows what is due.
    _celery("beat", "--scheduler", "celery.beat:Scheduler", check=check)


def _celery(process: Literal["worker", "beat"], *arguments: str, check: bool) -> None:
    if check:
        from firstfault.heartbeats import is_alive

        raise typer.Exit(Exit.FINE if is_alive(process) else Exit.FAILED)
    if not os.environ.get("REDIS_URL"):
        refuse("REDIS_URL is not set. Without Redis, `firstfault serve` does this work itself")
    with database():
        from django.conf import settings
        from django.db import connection

        from firstfault.celery import app

        connection.close()
    # Celery imports from the working folder, which may hold the user's own `ingest.py`.
    os.chdir(settings.FIRSTFAULT_HOME)
    app.start([process, *arguments])


def _address(host: str, port: int) -> str:
    shown = "127.0.0.1" if host in ("0.0.0.0", "::") else host
    return f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}"
