"""What the variables of a training program on an array stand for, if it names them as ours do."""

# The last subscript of these is an input, and of those an output.
BY_INPUT = frozenset({"x", "v", "dv", "last_v"})
BY_OUTPUT = frozenset(
    {"w", "dw", "last_w", "b", "db", "last_b", "sum", "incoming", "o", "d", "delta_o"}
)
PLAIN_NAMES = {
    "x": "input",
    "d": "target",
    "net": "total",
    "h": "firing",
    "sum": "votes",
    "incoming": "votes received",
    "o": "output",
    "b": "bias",
    "delta_o": "error",
    "delta_h": "its own error",
    **dict.fromkeys(("v", "w"), "weight"),
    **dict.fromkeys(("dv", "dw", "db"), "wanted change"),
    **dict.fromkeys(("last_v", "last_w", "last_b"), "last change"),
    **dict.fromkeys(("across", "down"), "total change"),
}
