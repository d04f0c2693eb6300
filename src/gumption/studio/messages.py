"""What the page is sent. The tests check the page's scripts against these types."""

from __future__ import annotations

from typing import Literal, NotRequired, TypedDict

from gumption.studio.editing.values import Address

Scalar = float | str | bool | None
"""Text is an option, "inf" or "-inf". None is NaN, or rests on a sensor that was not read."""

Curve = list[list[float]]
"""Pairs of a fraction of the way across, and a degree."""


class Update(TypedDict, total=False):
    """The parts that have changed."""

    brain: Brain
    decision: Decision
    status: Status
    timeline: Timeline
    surface: Surface | None
    findings: list[Finding] | None  # None until they are ready
    tests: list[Test] | None
    is_closed: bool


class Reply(TypedDict, total=False):
    """The answer to a command."""

    commands: int  # how many have been carried out
    notice: str | None
    refusal: str


class Brain(TypedDict):
    """What stays the same from one decision to the next."""

    name: str
    document: str
    revision: int
    is_past: bool  # it took the step on show, and has since been replaced
    text: str
    keywords: dict[str, dict[str, list[str]]]
    remembers: bool
    has_tests: bool
    variables: list[Variable]
    inputs: list[str]
    params: list[str]
    outputs: list[str]
    cards: list[Card]
    curves: dict[str, list[Curve]]  # of the variables whose terms stand still


class Variable(TypedDict):
    name: str
    kind: str
    options: tuple[str, ...]
    point: str | None  # of which it is a coordinate
    field_of: str | None  # a list
    low: float
    high: float
    is_bounded: bool
    terms: list[Term]
    method: str | None  # of a fuzzy output
    value: NotRequired[float | None]  # this and the rest are a param's
    address: NotRequired[Address | None]
    comment: NotRequired[str | None]


class Term(TypedDict):
    name: str
    shape: str
    height: float
    spike: float | None
    points: list[TermPoint | None]  # None where it cannot be edited
    handles: list[Handle]


class TermPoint(TypedDict):
    name: str
    value: float
    address: Address


class Handle(TypedDict):
    """It stands at x = origin + scale × its point's value, which must stay in least..most."""

    point: int
    origin: float
    scale: float
    least: float | None
    most: float | None
    degree: float
    degree_point: int | None


class Card(TypedDict):
    kind: str
    name: str
    line: int | None
    node: int | None  # its index in the trace
    count: NotRequired[int]  # of fuzzy rules
    table: NotRequired[RuleTable]
    machine: NotRequired[Machine]
    network: NotRequired[Network]
    list: NotRequired[Each]


class Each(TypedDict):
    capacity: int | None  # None if it is shared
    inputs: list[str]


class RuleTable(TypedDict):
    axes: list[Axis]
    cells: list[Cell]
    rules: list[Rule]


class Axis(TypedDict):
    name: str
    labels: list[str]


class Cell(TypedDict):
    labels: tuple[str, ...]
    rule: int | None
    value: Scalar
    address: Address | None


class Rule(TypedDict):
    text: str
    span: tuple[int, int] | None  # the start and length of its cell, on its line


class Machine(TypedDict):
    states: tuple[str, ...]
    transitions: list[Transition]
    is_timed: bool
    is_crisp: bool


class Transition(TypedDict):
    source: str | None  # None for `any`
    target: str
    text: str


class Network(TypedDict):
    inputs: list[str]
    outputs: tuple[str, ...]
    layers: list[Layer]


class Layer(TypedDict):
    activation: str
    weights: list[list[float | None]]


class Decision(TypedDict):
    step: int | None
    seconds: float | None
    dt: float
    trace: list[Node]
    readings: list[Node]  # inputs and crisp values, each with a child for each term
    outputs: dict[str, Scalar]  # of the brain on show
    recorded: dict[str, Scalar] | None  # what the game gave, if that may be something else
    shows_game: bool  # the running nodes and the states are the game's, and not a what-if's
    gaps: list[str]
    moved: list[str]
    is_retaken: bool  # by another brain than the one that took it
    own_params: dict[str, float | None]
    curves: dict[str, list[Curve]]  # of the variables whose terms follow other values
    outlines: dict[str, Curve]
    lists: list[ItemList]
    actions: list[Action]
    team: Team | None


class ItemList(TypedDict):
    name: str
    count: int
    items: list[Item]  # of a long shared list, only some


class Item(TypedDict):
    id: int
    is_given: bool  # or else it is only remembered
    is_weighed: bool  # it is in a shared list, and the trace names it
    fields: dict[str, Scalar]


class Action(TypedDict):
    name: str
    is_running: bool
    is_started: bool
    is_cancelled: bool
    arguments: str


class Team(TypedDict):
    id: int  # of the agent on show
    label: str
    size: int
    claimed: list[Claimed]
    shared: list[SharedValue]


class Claimed(TypedDict):
    """A slot, which has a `size`, or a list."""

    name: str
    size: int | None
    count: int
    holders: list[Holder]  # of many, only some


class Holder(TypedDict):
    id: int
    bid: Scalar
    item: int | None


class SharedValue(TypedDict):
    name: str
    text: str
    writer: int | None


class Node(TypedDict):
    """A node of the trace."""

    kind: str
    label: str
    status: Literal["skipped", "failed", "fired", "running"]
    degree: Scalar
    value: Scalar
    remark: str
    reason: str | None
    index: int
    line: int | None
    is_fuzzy: bool
    is_line: bool
    is_statement: bool
    children: list[Node]
    transition: NotRequired[tuple[str | None, str]]  # its source and target
    interrupted: NotRequired[float]  # so many seconds ago
    edit_runs: NotRequired[bool]  # where the brain on show differs from the game


class Timeline(TypedDict):
    """All of it if it names its `tracks`, or else the steps to add."""

    tracks: list[Track] | None
    length: int
    stride: int
    end: int
    count: int
    values: list[list[float | None]]  # what the game did, with a row for each track
    differences: list[int]  # the steps in which the open brain would do something else
    marks: list[tuple[int, str]]


class Track(TypedDict):
    name: str
    kind: str
    options: tuple[str, ...]


class Surface(TypedDict):
    """`shades` and `gaps` run along x and then up y. A shade is an option's index for a choice."""

    x: str
    y: str | None
    output: str
    columns: int
    rows: int
    low: float
    high: float
    levels: int
    shades: list[list[int]]
    gaps: list[list[int]]


class Finding(TypedDict):
    message: str
    line: int | None
    example: dict[str, float | str] | None


class Test(TypedDict):
    title: str
    line: int | None
    note: str
    has_failed: bool
    can_open: bool
    counter_example: str | None


class Status(TypedDict):
    commands: int
    file: File
    also_edited: list[str]
    game: Game | None
    recording: Recording | None
    sandbox: Sandbox | None
    trial: str | None  # the title of the test whose steps are on show
    cursor: int | None
    is_stepping: bool


class File(TypedDict):
    name: str | None
    path: str | None
    is_edited: bool
    saves_a_copy: bool
    loses_comments: bool
    can_undo: bool
    can_redo: bool
    has_newer_file: bool
    offered: list[Edit]
    misfits: list[Edit]
    draft_error: str | None
    mistake: Mistake | None


class Edit(TypedDict):
    text: str
    problem: str | None


class Mistake(TypedDict):
    cause: str
    fix: str | None
    line: int | None
    text: str | None


class Game(TypedDict):
    names: list[str]
    name: str | None
    id: int | None
    size: int | None
    is_present: bool
    players: int
    lacking: int
    is_pushing: bool
    has_this_edit: bool
    refusal: str | None


class Recording(TypedDict):
    name: str
    id: int | None
    exists: bool
    problem: str | None


class Sandbox(TypedDict):
    dt: float
    is_playing: bool
