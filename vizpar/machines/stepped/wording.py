"""Numbers as they are said in a sentence."""


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            scaled = seconds / size
            return f"{scaled:,.0f} {unit}" if scaled >= 999.5 else f"{scaled:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns" if seconds else "no time"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def between(least: int, most: int, noun: str) -> str:
    """For shares that differ by at most one."""
    return counted(most, noun) if least == most else f"{least:,} or {most:,} {noun}s"
