"""`firstfault token` and `firstfault sign-in-link`."""

from typing import Annotated

import typer

from firstfault.cli.output import JsonOption, plain, print_json, refuse
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, database, open_project
from firstfault.cli.workbench.processes import DEFAULT_PORT

app = typer.Typer()
token = typer.Typer(help="Make, list and revoke API tokens.", no_args_is_help=True)
app.add_typer(token, name="token")


@token.command()
def create(
    name: Annotated[str, typer.Option(help="What the token is for.")] = "command line",
    scope: Annotated[
        list[str] | None,
        typer.Option(help="Repeatable: ingest, read, review, cases, ci, admin. Default: ingest and read."),
    ] = None,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Print a new token. It is shown only this once."""
    with open_project(project, create=True) as opened:
        from workspace.credentials import create_token
        from workspace.permissions import DEFAULT_SCOPES
        from workspace.projects import owner

        scopes = [word.strip().lower() for given in scope or DEFAULT_SCOPES for word in given.split(",")]
        secret = create_token(opened, owner(), name[:100], scopes)
    print_json({"token": secret}) if json else typer.echo(secret)


@token.command("list")
def list_tokens(project: ProjectOption = DEFAULT, json: JsonOption = False) -> None:
    """List the tokens that work."""
    with open_project(project) as opened:
        for row in opened.tokens.filter(revoked_at=None).order_by("pk").values("id", "name", "hint", "scopes"):
            line = f"{row['id']:>4}  …{row['hint']}  {row['name']} ({', '.join(row['scopes'])})"
            print_json(row) if json else typer.echo(plain(line))


@token.command()
def revoke(number: Annotated[int, typer.Argument(help="From `token list`.")], project: ProjectOption = DEFAULT) -> None:
    """Make a token stop working."""
    with open_project(project) as opened:
        from workspace.credentials import revoke_token

        revoke_token(
            opened.tokens.filter(pk=number).first() or refuse(f"there is no token {number} in {project}"), None
        )


@app.command()
def sign_in_link(
    username: Annotated[str | None, typer.Argument(help="Default: the owner.")] = None,
    port: Annotated[int, typer.Option(help="The server's, where FIRSTFAULT_URL is not set.")] = DEFAULT_PORT,
) -> None:
    """Print a one-time sign-in link."""
    with database():
        from django.conf import settings
        from django.contrib.auth.models import User

        from workspace.credentials import create_sign_in_path
        from workspace.projects import owner

        user = User.objects.filter(username=username.lower()).first() if username else owner()
        path = create_sign_in_path(user or refuse(f"there is no user {username!r}"))
        typer.echo((settings.FIRSTFAULT_URL or f"http://127.0.0.1:{port}") + path)
