"""One module a workspace, named after it, with a `Workspace` subclass of the same name."""

WORKSPACES = {
    "Watch": "Watch a machine train a network",
    "Debug": "Write and debug your own programs",
    "Train": "Race training rules, on bundled data or your own",
    "Scale": "See what more processors buy",
}
