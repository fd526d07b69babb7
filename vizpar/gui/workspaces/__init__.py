"""One module a workspace, named after it, with a `Workspace` subclass of the same name."""

import importlib

from vizpar.gui.workspace import Workspace

WORKSPACES = {
    "Watch": "Watch a machine train a network",
    "Debug": "Write and debug your own programs",
    "Train": "Race training rules, on bundled data or your own",
    "Scale": "See what more processors buy",
}


def workspace_class(name: str) -> type[Workspace]:
    """Imported on first use, so that the window starts sooner."""
    found: type[Workspace] = getattr(importlib.import_module(f"{__name__}.{name.lower()}"), name)
    return found
