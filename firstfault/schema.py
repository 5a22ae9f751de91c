"""Bringing the database up to date, safely when several processes start together."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from workspace.locks import exclusively
from workspace.projects import DEFAULT_PROJECT, ensure_project, owner


def prepare_database() -> None:
    with exclusively("migrate"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        ensure_project(DEFAULT_PROJECT)
        owner()
