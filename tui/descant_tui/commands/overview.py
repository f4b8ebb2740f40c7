"""How `--help` lists commands: by task, each with its whole first sentence."""

import click

TASKS = {
    "Look and listen": "show play stop record ports export",
    "Write new music": "compose continue harmonise review suggest appraise",
    "Work on the current melody": "open status edit bars key chords lock unlock set undo redo",
    "Make and compare its variants": "variants keep star run step back side-by-side",
    "Keep your music and models": "saved corpus train models",
    "Analyse music and models": "surprise voices foreground evaluate select viewpoints reproduce",
    "Run a listening study": "study rate analyse",
    "Find your way": "app repl help",
}


def list_commands(group: click.Group, by_task: bool, formatter: click.HelpFormatter) -> None:
    left = {name: command for name, command in sorted(group.commands.items()) if not command.hidden}
    width = max(map(len, left))
    sections = {task: names.split() for task, names in TASKS.items()} if by_task else {}
    for title, names in (*sections.items(), ("Other commands" if by_task else "Commands", [*left])):
        rows = [
            (name.ljust(width), left.pop(name).get_short_help_str(1000))
            for name in names
            if name in left
        ]
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows)
