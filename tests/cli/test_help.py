"""What `--help` says of each command."""

import click

from curator_flask.cli.main import main

TERMINAL_WIDTH = 80


def list_groups(group):
    yield group
    context = click.Context(group)
    for name in group.list_commands(context):
        if isinstance(command := group.get_command(context, name), click.Group):
            yield from list_groups(command)


def test_no_list_of_commands_cuts_a_summary_short():
    helps = [group.get_help(click.Context(group, terminal_width=TERMINAL_WIDTH - 2)) for group in list_groups(main)]
    summaries = [line for text in helps for line in text.partition("Commands:\n")[2].splitlines()]
    assert len(summaries) > 50
    assert [line for line in summaries if line.endswith("...")] == []
