"""Compiles a TAO syntax tree to steps. Each grammar rule has a method of the same name."""

from typing import NamedTuple

from lark import Token

from vizpar.machines.quadrics import library
from vizpar.machines.quadrics.expressions import Expressions
from vizpar.machines.quadrics.parsing import Node, branches, parse, tokens
from vizpar.machines.quadrics.statements import Assign, Do, EndDo, Print
from vizpar.machines.quadrics.symbols import Net, Symbols
from vizpar.machines.stepped.step import Halt, Step


class Feed(NamedTuple):
    """An array that forward or backward passes read, which the host fills with data."""

    role: str  # "inputs" or "targets"
    width: int


class TaoCompiler:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols, self._source = symbols, symbols.source
        self._expressions = Expressions(symbols)
        self._loops: dict[str, tuple[Do, Node]] = {}  # loops not yet ended, by counter
        self._feeds: dict[str, Feed] = {}
        self._assigned: set[str] = set()

    def compile(self) -> tuple[list[Step], dict[str, Feed]]:
        """The steps, and the arrays that passes read but the program never sets."""
        steps = []
        for statement in parse(self._source):
            for step in getattr(self, statement.data)(statement):
                step.line = statement.meta.line
                steps.append(step)
        for _, statement in reversed(self._loops.values()):
            self._source.fail("This 'do' has no 'enddo'.", statement)
        halt = Halt()
        halt.line = self._source.text.rstrip().count("\n") + 1
        feeds = {name: feed for name, feed in self._feeds.items() if name not in self._assigned}
        return [*steps, halt], feeds

    def network(self, node: Node) -> list[Step]:
        name, *widths = tokens(node)
        self._symbols.declare_net(name, widths)
        return []

    def reals(self, node: Node) -> list[Step]:
        for declared in branches(node):
            name, *sizes = tokens(declared)
            self._symbols.declare_array(name, sizes, integer=node.data == "integers")
        return []

    integers = reals

    def assignment(self, node: Node) -> list[Step]:
        left, right = branches(node)
        target = self._expressions.reference(left)
        if not target.writable:
            self._source.fail("Only a forward pass can set a neuron's output.", left)
        self._check_not_counting(tokens(left)[0])
        if target.integer:
            value = self._expressions.integer(right, "What is stored in an integer")
        else:
            value = self._expressions.compile(right)
        self._assigned.add(target.variable)
        return [Assign(self._source.quote(node), target, value, self._symbols.arrays.keys())]

    def do(self, node: Node) -> list[Step]:
        (name,) = tokens(node)
        bounds = [self._expressions.integer(bound, "A loop's bound") for bound in branches(node)]
        self._check_not_counting(name)
        if name not in self._symbols.arrays:
            self._symbols.declare_array(name, [], integer=True)
        counter = self._symbols.arrays[name]
        if counter.shape or not counter.integer:
            self._source.fail("A loop must count with a single integer.", name)
        loop = Do(counter.name, bounds)
        self._loops[counter.name] = loop, node
        return [loop]

    def enddo(self, node: Node) -> list[Step]:
        if not self._loops:
            self._source.fail("This 'enddo' has no 'do'.", node)
        _, (loop, _) = self._loops.popitem()
        loop.end = EndDo(loop)
        return [loop.end]

    def end(self, node: Node) -> list[Step]:
        return [Halt()]

    def initialize(self, node: Node) -> list[Step]:
        return [library.Initialize(self._net(node))]

    def forward(self, node: Node) -> list[Step]:
        net = self._net(node)
        return [library.Forward(net, self._vector(node, Feed("inputs", net.layers[0])))]

    def backward(self, node: Node) -> list[Step]:
        net = self._net(node)
        return [library.Backward(net, self._vector(node, Feed("targets", net.layers[-1])))]

    def update(self, node: Node) -> list[Step]:
        net = self._net(node)
        return library.update_steps(net, ends_sweep=net is next(iter(self._symbols.nets.values())))

    def write(self, node: Node) -> list[Step]:
        items = branches(node)
        if len(items) == 1 and (name := self._source.quote(items[0])) in self._symbols.nets:
            return [library.Save(self._symbols.nets[name], _slot(tokens(node), name))]
        if tokens(node):
            self._source.fail("Only a whole network can be written to a slot.", items[0])
        shown = [
            tokens(item)[0][1:-1] if item.data == "text" else self._expressions.compile(item)
            for item in items
        ]
        return [Print(shown)]

    def save(self, node: Node) -> list[Step]:
        net = self._net(node)
        return [library.Save(net, _slot(tokens(node)[1:], net.name))]

    def read(self, node: Node) -> list[Step]:
        net = self._net(node)
        return [library.Load(net, _slot(tokens(node)[1:], net.name))]

    def _net(self, node: Node) -> Net:
        return self._symbols.net(tokens(node)[0])

    def _vector(self, node: Node, feed: Feed) -> library.VectorAt:
        (reference,) = branches(node)
        start = self._expressions.reference(reference, whole_array=True)
        array = self._symbols.arrays.get(start.variable)
        if array is None or array.integer:
            self._source.fail(f"The {feed.role} must come from a 'real' array.", reference)
        if array.size < feed.width:
            self._source.fail(
                f"The network takes {feed.width} {feed.role}, but '{array.name}' holds only "
                f"{array.size}.",
                reference,
            )
        self._feeds.setdefault(array.name, feed)
        return library.VectorAt(array, start, feed.width)

    def _check_not_counting(self, name: Token) -> None:
        if name in self._loops:
            self._source.fail(f"'{name}' cannot be changed inside the loop that it counts.", name)


def _slot(quoted: list[Token], default: str) -> str:
    return quoted[0][1:-1] if quoted else default
