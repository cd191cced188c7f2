"""The graph of family → finding → cause → intervention, computed from the store."""

from typing import TypeAlias

import networkx as nx
from sqlmodel import select

from mayday.memory.store import Store, in_order
from mayday.memory.tables import FindingRow, InterventionRow, RegressionRow

Node = tuple[str, ...]
"""Its kind, then what names it."""
Graph: TypeAlias = "nx.DiGraph[Node]"

_SEVERITY = {"low": 1, "medium": 2, "high": 4, "critical": 8}


def build(store: Store, world: str) -> Graph:
    with store.reading() as session:
        findings = in_order(session.exec(select(FindingRow).filter_by(world=world)))
        regressions = in_order(session.exec(select(RegressionRow).filter_by(world=world)))
        accepted = in_order(
            session.exec(select(InterventionRow).filter_by(world=world, accepted=True))
        )
    graph: Graph = nx.DiGraph()
    for row in findings:
        finding = ("finding", row.agent, row.key)
        graph.add_node(finding, name=row.name, weight=_SEVERITY[row.severity], run=row.run)
        graph.add_edge(finding, ("cause", row.cause))
    for regression in regressions:
        graph.add_edge(
            ("family", regression.family), ("finding", regression.agent, regression.finding)
        )
    for repair in accepted:
        for cause in list(graph.successors(("finding", repair.agent, repair.finding))):
            for operator in {intervention["use"] for intervention in repair.bundle}:
                so_far = graph.get_edge_data(cause, ("intervention", operator), {"weight": 0})
                graph.add_edge(cause, ("intervention", operator), weight=so_far["weight"] + 1)
    return graph


def of_kind(graph: Graph, kind: str) -> list[Node]:
    return sorted(node for node in graph if node[0] == kind)


def reached(graph: Graph, start: Node, kind: str) -> list[Node]:
    """The nodes of a kind that a node leads to, or that lead to it."""
    return sorted(
        n for n in nx.descendants(graph, start) | nx.ancestors(graph, start) if n[0] == kind
    )


def family_weights(graph: Graph, agent: str) -> dict[str, float]:
    """The severity of what each family has found. Other agents' findings count a quarter."""
    return {
        family[1]: sum(
            graph.nodes[finding]["weight"] * (1 if finding[1] == agent else 0.25)
            for finding in graph.successors(family)
        )
        for family in of_kind(graph, "family")
    }


def operators_by_cause(graph: Graph) -> dict[str, list[str]]:
    def ranked(cause: Node) -> list[str]:
        repairs = graph[cause]
        return [node[1] for node in sorted(repairs, key=lambda n: (-repairs[n]["weight"], n))]

    return {cause[1]: ranked(cause) for cause in of_kind(graph, "cause")}
