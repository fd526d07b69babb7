"""Change events with no Qt. Importing psygnal for this would add about 50 ms to start-up."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class Event(Generic[Arguments]):
    def __init__(self) -> None:
        self._listeners: list[Callable[Arguments, object]] = []

    def connect(self, listener: Callable[Arguments, object]) -> None:
        self._listeners.append(listener)

    def emit(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        for listener in tuple(self._listeners):
            listener(*args, **kwargs)


class Observable(Event[[]], Generic[Value]):
    """An immutable value that tells its listeners when it is replaced by a different one."""

    def __init__(self, value: Value) -> None:
        super().__init__()
        self.value = value

    def set(self, value: Value) -> None:
        if value != self.value:
            self.value = value
            self.emit()

    def update(self, **fields: Any) -> None:
        """For a value that is a dataclass."""
        self.set(replace(self.value, **fields))  # type: ignore[type-var]
