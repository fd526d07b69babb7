"""The workspaces. Each is a package, whose `workspace` module has a class of the same name."""

import importlib

from vizpar.gui.panels.workspace import Workspace

WORKSPACES = {
    "watch": "Watch a machine train a network",
    "debug": "Write and debug your own programs",
    "train": "Race training rules, on bundled data or your own",
    "scale": "See what more processors buy",
}


def workspace_class(key: str) -> type[Workspace]:
    """Imported on first use, so that the window starts sooner."""
    module = importlib.import_module(f"vizpar.gui.{key}.workspace")
    found: type[Workspace] = getattr(module, key.capitalize())
    return found
