"""The numbers and record layouts that Python and the interpreter agree on."""

from enum import IntEnum, auto

import numpy as np

CHUNK = 1024  # PEs handled at a time; chunks with no active PE are skipped
MEMORY_BYTES = 16 * 1024
MAX_CALLS = 1000


class Scalar(IntEnum):
    """Each value takes one 32-bit word, but a double takes two. Ordered by C's rank."""

    CHAR = 0
    UNSIGNED_CHAR = 1
    SHORT = 2
    UNSIGNED_SHORT = 3
    INT = 4
    UNSIGNED = 5
    FLOAT = 6
    DOUBLE = 7


class Op(IntEnum):
    """Operand 0 is the result. The interpreter dispatches on the order of these groups."""

    # Arithmetic
    ADD = 0
    SUB = auto()
    MUL = auto()
    NEG = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHL = auto()
    SHR = auto()
    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()
    EQ = auto()
    NE = auto()
    # Arithmetic that is done in double precision and rounded
    DIV = auto()
    MOD = auto()
    ABS = auto()
    FLOOR = auto()
    CEIL = auto()
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()
    TAN = auto()
    ATAN = auto()
    TANH = auto()
    POW = auto()
    CONVERT = auto()
    # Moves
    STORE = auto()
    COPY = auto()
    XNET_FETCH = auto()
    XNETP_FETCH = auto()
    ROUTER_FETCH = auto()
    XNET_SEND = auto()
    XNETP_SEND = auto()
    XNETC_SEND = auto()
    ROUTER_SEND = auto()
    PROC_READ = auto()
    PROC_WRITE = auto()
    # Reductions
    GLOBAL_OR = auto()
    REDUCE_ADD = auto()
    REDUCE_MAX = auto()
    REDUCE_MIN = auto()
    SUM_COLUMNS = auto()
    SUM_ROWS = auto()
    # The active set. Each jumps to its target, if it has one, when no PE is left.
    WHERE = auto()
    PUSH = auto()
    PUSH_ALL = auto()
    PUSH_NONE = auto()
    NARROW = auto()
    OTHERWISE = auto()
    ADMIT = auto()
    PARK = auto()
    POP = auto()
    # The control unit
    JUMP = auto()
    JUMP_IF_ZERO = auto()
    JUMP_UNLESS_ZERO = auto()
    DECLARE = auto()
    PASS_ARRAY = auto()
    CALL = auto()
    RETURN = auto()
    PHASE = auto()
    PRINT = auto()
    READ = auto()
    HALT = auto()


class Base(IntEnum):
    """What an operand's address counts from."""

    GLOBAL = 0
    CALL = 1
    NEXT_CALL = 2  # the arguments and result of a call being made
    PARAMETER = 3  # an array parameter: two singular words hold its address and length


class Status(IntEnum):
    """Why the interpreter returned. An instruction that faults has changed nothing."""

    RUNNING = 0
    NEEDS_HOST = auto()
    NEEDS_ROOM = auto()
    UNSET = auto()
    OUT_OF_BOUNDS = auto()
    DIVISION_BY_ZERO = auto()
    NEGATIVE_DISTANCE = auto()
    BLOCKED = auto()
    NO_SUCH_PE = auto()
    BAD_SUBMATRIX = auto()
    OUT_OF_MEMORY = auto()
    TOO_DEEP = auto()


# A plane's state since the last snapshot.
UNCHANGED, WRITTEN, BLANKED = 0, 1, 2
# For each instruction: when to pause before it.
NEVER, ALWAYS, IF_NOT_FINITE = 0, 1, 2
# A PE's byte in an active set is odd if it is active; these say why it is not.
PARKED_BY = {"break": 2, "continue": 4, "return": 6}


def _record(integers: str, reals: str = "") -> np.dtype[np.void]:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in reals.split()]
    return np.dtype(fields, align=True)


# `extent` and `stride` belong to rows that are subscripts of another; `length` is the number of
# elements left in the first unsubscripted dimension. An extent or length of -1 is a parameter's.
OPERAND = _record(
    "plural base address scalar subscripts first_subscript always_set extent stride length"
)
INSTRUCTION = _record(
    "kernel op first_operand operands target count reason dx dy", "clocks round_clocks hop_clocks"
)
# Words are singular and planes plural. Parameters come first, then the result and the locals;
# `reach` also covers the arguments of the calls that the function makes.
FUNCTION = _record(
    "parameter_words parameter_planes words planes word_reach plane_reach bytes levels"
)
CALL = _record("return_pc function words planes next_words next_planes word_top plane_top bytes")
LEVEL = _record("count chunks pc changed")
ARRAY = _record(
    # What a snapshot must keep,
    "pc step depth level "
    # the grid's size, the capacities, and the addresses of the arrays,
    "nx ny nproc word_room plane_room level_room "
    "code operands functions pauses words planes known changed masks levels calls profile "
    "lanes reals listed places partners carried carried_known culprits ports located "
    # and scratch values for one run or one instruction.
    "resumed_at served status culprit_operand culprit_value culprit_limit "
    "rounds hops round_limit listed_count clear_path",
    "clocks",
)
