"""The workspaces. Each is a package, whose `workspace` module has a class of the same name."""

import importlib

from vizpar.gui.panels.workspace import Workspace

WORKSPACES = {
    "Watch": "Watch a machine train a network",
    "Debug": "Write and debug your own programs",
    "Train": "Race training rules, on bundled data or your own",
    "Scale": "See what more processors buy",
}


def workspace_class(name: str) -> type[Workspace]:
    """Imported on first use, so that the window starts sooner."""
    module = importlib.import_module(f"vizpar.gui.{name.lower()}.workspace")
    found: type[Workspace] = getattr(module, name)
    return found
