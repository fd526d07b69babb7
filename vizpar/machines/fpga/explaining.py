"""What the pipeline is doing at each step and why, for a newcomer, and one neuron's numbers."""

import numpy as np

from vizpar.machines.close_up import (
    COLUMNS,
    InFlight,
    WorkedRow,
    WorkedSum,
    changing,
    learnt_so_far,
)
from vizpar.machines.fpga.steps import Chip, HiddenForward, HiddenLearn, OutputLearn, SwapMail
from vizpar.machines.stepped.step import Step
from vizpar.support.wording import counted
from vizpar.timeline.frame import Frame


def overview(chip: Chip, noun: str) -> str:
    return (
        f"A chip with {chip.pipeline.nodes:,} processors, one for each neuron of a neural network. "
        f"It works like an assembly line, on three {noun}s at once."
    )


def in_flight(chip: Chip, step: Step | None, frame: Frame) -> list[InFlight]:
    """The next pattern, the output layer's, and the one before. `step` is None at full speed."""
    now, count = frame.state.slice or 0, len(chip.job.X)
    is_filling = frame.scope.phase == "load"
    is_first = (frame.state.sweep, now) == (chip.job.first_sweep, 0)
    following = now if is_filling else (now + 1) % count
    previous = None if is_first else (now - 1) % count
    forward, output, learning = (
        isinstance(step, k) for k in (HiddenForward, OutputLearn, HiddenLearn)
    )
    return [
        InFlight(following, "hidden neurons", "are starting on it", "working", forward),
        InFlight(
            None if is_filling else now, "output neurons", "answer it, and learn", "working", output
        ),
        InFlight(previous, "hidden neurons", "learn from it, one late", "weight", learning),
    ]


def headline(chip: Chip, step: Step, frame: Frame, noun: str) -> str:
    following, now, previous = (stage.pattern for stage in in_flight(chip, step, frame))
    if isinstance(step, HiddenForward):
        why = (
            "to fill the pipeline"
            if now is None
            else f"without waiting to hear about {noun} {now:,}"
        )
        return f"The hidden neurons start on {noun} {following:,}, {why}"
    if isinstance(step, SwapMail):
        return f"The layers swap mail: values for {noun} {now:,} go forward, and older errors come back"
    if isinstance(step, OutputLearn):
        return f"The output layer answers {noun} {now:,}, finds its error, and corrects its weights"
    if isinstance(step, HiddenLearn):
        if previous is None:
            return "No error has come back yet, so the hidden neurons have nothing to learn from"
        return f"Meanwhile the hidden neurons learn from {noun} {previous:,}, whose error has just come back"
    return f"Every {noun} in the pipeline moves on by one stage"


def worked(
    chip: Chip, step: Step | None, frame: Frame, following: Frame | None, node: int, noun: str
) -> WorkedSum:
    """A neuron's weights start with its bias, whose input is always 1."""
    pipeline, job = chip.pipeline, chip.job
    is_hidden = node >= pipeline.outputs
    size = 1 + (pipeline.inputs if is_hidden else pipeline.hidden)
    below = "input" if is_hidden else "hidden"
    columns = ["bias", *(f"{below} {number}" for number in range(min(size, COLUMNS) - 1))]

    def held(source: Frame, name: str) -> np.ndarray:
        return np.ravel(source.variables[name].on_node(node).values)[:size].astype(float)

    weights, shown = held(frame, "weights"), slice(COLUMNS)
    if isinstance(step, SwapMail) and (mail := _mail(chip, frame, node)):
        return mail
    if not (step and following and frame.active[node]):
        first = chip.spread(job.network.flat())[node, :size]
        return learnt_so_far(first, weights[shown])._replace(columns=columns)
    ahead, now, previous = (stage.pattern for stage in in_flight(chip, step, frame))
    output = held(following, "output")[0]
    if isinstance(step, HiddenForward):
        inputs = np.r_[1, job.X[ahead]]
        rows = [
            WorkedRow("", f"{noun} {ahead:,}", inputs[shown], "working", pattern=ahead),
            WorkedRow("×", "weight", weights[shown], "weight"),
            WorkedRow("=", "product", (inputs * weights)[shown], "working"),
        ]
        note = (
            f"Its {counted(size, 'product')} add up to {inputs @ weights:.3g}. Squashed to between "
            f"0 and 1, that gives its value, {output:.3g}."
        )
        return WorkedSum("It weighs its inputs", rows, note, size, columns=columns)
    if is_hidden:
        pattern, error = previous, held(frame, "backward_mailbox")[0]
        inputs = np.r_[1, job.X[now - 1 if now else -1]]
        title, note = f"It learns from the last {noun}", f"Its error (delta) is {error:.3g}."
    else:
        pattern, error = now, held(following, "delta")[0]
        inputs = np.r_[1, pipeline.mailboxes(frame)[0]]
        title = f"It answers {output:.2f}, and should say {job.D[now, node]:.3g}"
        note = f"Its error (delta) is {error:.3g}."
    note += f" Each change is {job.rate:g} × error × input" + ", plus momentum" * bool(job.momentum)
    rows = [WorkedRow("", "input", inputs[shown], "working", pattern=pattern)]
    rows += changing(weights[shown], held(following, "weights")[shown])
    return WorkedSum(title, rows, f"{note}.", size, columns=columns)


def _mail(chip: Chip, frame: Frame, node: int) -> WorkedSum | None:
    """The mailboxes of this hidden neuron, or of the one that this output neuron is visiting."""
    pipeline, moving = chip.pipeline, frame.transfers
    if node < pipeline.outputs:
        ends = (
            zip(moving.source.tolist(), moving.destination.tolist(), strict=True) if moving else ()
        )
        if (visited := next((max(pair) for pair in ends if node in pair), None)) is None:
            return None
        node = visited
    posted = [frame.variables[name].on_node(node).values for name in ("output", "delta")]
    boxes = [box[node - pipeline.outputs] for box in pipeline.mailboxes(frame)]
    rows = [
        WorkedRow("", "to be posted", posted, "traffic", node),
        WorkedRow("=", "in the mailbox", boxes, "working"),
    ]
    note = "Its value is copied forward to the output layer, and then its error is copied back."
    title = f"The mailboxes of {pipeline.plain_name(node)}"
    return WorkedSum(title, rows, note, 2, 0, "mailbox", ["value", "error"])
