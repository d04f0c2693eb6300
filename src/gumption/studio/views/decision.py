"""One decision: its trace, and how that stands to what the game did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isnan

from gumption.model import Model, Part, Transition
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import (
    explainer_of,
    gaps_of,
    program_of,
    readings_of,
    row_of,
    tables_of,
)
from gumption.runtime.explain.explanation import for_json
from gumption.runtime.explain.trace import (
    TraceNode,
    is_fuzzy,
    is_line,
    is_statement,
    part_of,
    was_running,
)
from gumption.runtime.points import flattened
from gumption.studio import messages
from gumption.studio.editing.version import Version
from gumption.studio.live.replay import Moment
from gumption.studio.live.timeline import Sandbox, Step, StepSource, step_alone
from gumption.studio.session import Session
from gumption.studio.views.curves import Curves
from gumption.studio.views.json_data import finite
from gumption.studio.views.lists import describe_actions, describe_lists, describe_team

# An interruption takes one step, which is too short to see, so its mark stays a while.
_INTERRUPTION_SECONDS = 1.0
_INTERRUPTION_STEPS = 120


def describe_decision(
    session: Session, step: Step | None, version: Version, why: Explanation, curves: Curves
) -> messages.Decision:
    view, model = session.view, why.model
    is_history = view.cursor is not None or not isinstance(view, Sandbox)
    is_retaken = bool(is_history and step and not version.says(step.explanation.model))
    moved = list(view.moved) if is_history else []
    shows_game = session.shows_game(step)
    trace, recorded = [_node(node, model) for node in why.trace], None
    if step and (moved or is_retaken or step.recorded is not None):
        recorded = _outputs_of(step)
    if step and shows_game and recorded is not None:
        taken = step.explanation
        after = Explanation(explainer_of(taken), step.row_after(), tables_of(taken))
        _show_game(trace, Moment.of([after], step.inherited).explain(version.brain).trace)
    if step and not is_retaken and not view.moved:
        _mark_interruptions(trace, step, view.timeline)
    moment, team = view.moment(step), None
    if isinstance(view, Sandbox) and program_of(why).team:
        layout = moment.engine_in(version.brain).layout()
        settled, _, _ = step_alone(layout, explainer_of(why), row_of(why), tables_of(why), step)
        team = describe_team(settled.team, why, model) if settled.team else None
    elif step and step.explanation.team:
        team = describe_team(step.explanation.team, why, step.explanation.model)
    return messages.Decision(
        step=step.number if step else None,
        seconds=finite(step.seconds) if step else None,
        dt=why.dt,
        trace=trace,
        readings=[_node(node, model) for node in readings_of(why).values()],
        outputs=for_json(flattened(model, why.outputs)),
        recorded=recorded,
        shows_game=shows_game,
        gaps=gaps_of(why),
        moved=moved,
        is_retaken=is_retaken,
        own_params={name: finite(row.item()) for name, row in moment.kept.params.items()},
        curves=curves.terms(why, moving=True),
        outlines=curves.outlines(why),
        lists=describe_lists(why, {name: moment.items(name) for name in model.lists}),
        actions=describe_actions(why),
        team=team,
    )


def line_of(part: Part, model: Model) -> int | None:
    """Where the part is written, if that is in the text on show."""
    place = part.place
    return place.line if place and place.source is model.source else None


def _node(node: TraceNode, model: Model) -> messages.Node:
    part = part_of(node)
    message = messages.Node(
        kind=node.kind,
        label=node.label,
        status=node.status,
        degree=for_json(node.degree),
        value=for_json(node.value),
        remark=node.remark,
        reason=node.reason,
        index=node.index,
        line=line_of(part, model),
        is_fuzzy=is_fuzzy(node),
        is_line=is_line(node),
        is_statement=is_statement(node) and node.kind != "item",
        children=[_node(child, model) for child in node.children],
    )
    if isinstance(part, Transition):
        message["transition"] = part.source, part.target
    if node.interrupted:
        message["interrupted"] = 0.0
    return message


def _outputs_of(step: Step) -> dict[str, messages.Scalar]:
    outputs: dict[str, messages.Scalar] = {}
    for result, number in zip(program_of(step.explanation).results, step.results(), strict=False):
        if isnan(number):
            outputs[result.name] = None
        elif result.possible_values and number in range(len(result.possible_values)):
            outputs[result.name] = result.interpret(number)
        else:
            outputs[result.name] = "an option that is gone" if result.options else for_json(number)
    return outputs


def _show_game(trace: list[messages.Node], following: Sequence[TraceNode]) -> None:
    """`following` began with the memory that the game had as the step ended."""
    for statement, later in zip(trace, following, strict=True):
        if later.kind == "tree":
            _show_running_nodes(statement, later)
        elif later.kind == "states":
            for state, held in zip(statement["children"], later.children, strict=True):
                if held.kind == "state" and state["degree"] != held.value:
                    state["degree"], state["remark"] = for_json(held.value), ""


def _show_running_nodes(tree: messages.Node, later: TraceNode) -> None:
    nodes = [(node, was_running(other)) for node, other in _pairs(tree["children"], later.children)]
    if all((node["status"] == "running") == game_ran for node, game_ran in nodes):
        return
    for node, game_ran in nodes:  # what the edit tried, and why it failed, never happened
        if game_ran != (node["status"] == "running"):
            node["edit_runs"] = not game_ran
        node["status"], node["remark"] = "running" if game_ran else "skipped", ""
        node["reason"] = node["reason"] if node.get("edit_runs") is False else None
        node.pop("interrupted", None)
    tree["value"] = None
    if not any(game_ran for _, game_ran in nodes):
        tree["remark"] = "None of these nodes was running in the game."


def _mark_interruptions(trace: list[messages.Node], step: Step, timeline: StepSource) -> None:
    """Mark what the latest change of running nodes interrupted, if that was a moment ago."""
    program = program_of(step.explanation)
    start = len(program.row) - len(program.memory)
    positions = [
        k for k, slot in enumerate(program.memory, start) if slot.options and not slot.place
    ]
    trees = [node for node in trace if node["kind"] == "tree"]
    later = step
    if not trees:
        return
    for number in range(step.number - 1, step.number - _INTERRUPTION_STEPS, -1):
        earlier = timeline.step(number)
        ago = step.seconds - earlier.seconds
        is_same_run = earlier.number == number and program_of(earlier.explanation) is program
        if ago > _INTERRUPTION_SECONDS or not is_same_run:
            return
        before, after = row_of(earlier.explanation), row_of(later.explanation)
        if any(before[k] != after[k] for k in positions):
            then = [node for node in earlier.explanation.trace if node.kind == "tree"]
            stopped = [node for node, other in _pairs(trees, then) if other.interrupted]
            for node in stopped:
                if node["status"] != "running":
                    node.setdefault("interrupted", ago)
            if stopped:
                return
        later = earlier


def _pairs(
    nodes: list[messages.Node], others: Sequence[TraceNode]
) -> Iterator[tuple[messages.Node, TraceNode]]:
    for node, other in zip(nodes, others, strict=False):
        yield node, other
        yield from _pairs(node["children"], other.children)
