"""Compiles MPL source to a program that the array can run."""

from collections.abc import Mapping

from vizpar.mpl import typed
from vizpar.mpl.assembler import Assembler
from vizpar.mpl.emit_statements import StatementEmitter
from vizpar.mpl.parser import parse
from vizpar.mpl.scopes import COORDINATE_SYMBOLS, Scopes
from vizpar.mpl.source import Source
from vizpar.mpl.statements import ProgramChecker
from vizpar.simd.grid import Grid
from vizpar.simd.kernels.codes import Op
from vizpar.simd.program import CompiledProgram


def compile_program(
    source: Source, grid: Grid, constants: Mapping[str, int] | None = None
) -> CompiledProgram:
    """`constants` are names that the host supplies, such as INPUTS. Raises `SourceError`."""
    tree, narration = parse(source)
    scopes = Scopes(source, grid, constants or {})
    return assemble(scopes, ProgramChecker(scopes).program(tree), narration)


def assemble(
    scopes: Scopes, unit: typed.TranslationUnit, narration: Mapping[int, str]
) -> CompiledProgram:
    asm = Assembler(scopes.source, [unit.start, *unit.functions])
    for symbol in COORDINATE_SYMBOLS:
        asm.storage[symbol] = asm.globals.place(symbol)
    asm.globals.bytes = 0  # The coordinates take none of a PE's memory.
    for symbol in unit.globals:
        asm.storage[symbol] = asm.globals.place(symbol)
    emitter = StatementEmitter(asm, narration)
    emitter.function(unit.start, Op.HALT)
    asm.function.bytes += asm.globals.bytes
    for function in unit.functions:
        emitter.function(function, Op.RETURN)
    asm.link()
    return CompiledProgram(
        scopes.source.name,
        scopes.source.text,
        scopes.grid,
        asm.instructions,
        list(asm.functions.values()),
        {symbol.name: asm.storage[symbol] for symbol in (*unit.globals, *COORDINATE_SYMBOLS)},
        list(asm.constants.values()),
        scopes.constants,
        asm.globals.words,
        asm.globals.planes,
    )
