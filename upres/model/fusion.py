"""The graphs of mfsr and uwtdenoise, which also read neighbouring frames. See docs/fusion.md."""

from .graph import Graph, ModelError

# By kind: the subsampling of each input plane of the centre frame, and then of a neighbour.
PLANES = {
    "mfsr": ((1, 2, 2), (1,) * 4 + (2,) * 6),
    "uwtdenoise": ((1,) + (2,) * 6, (1, 1, 2, 2)),
}


def neighbour_nodes(graph: Graph, kind: str, pool: str | None) -> set[str]:
    """The nodes that run once for each neighbour. Raises ModelError unless `pool` is the only way out."""
    own_planes, planes, names = len(PLANES[kind][0]), 0, set()
    for node in graph.nodes:
        if node.op == "input":
            first, planes = planes, planes + (node.planes or 0)
            if first < own_planes < planes:
                raise ModelError(f"node {node.name} holds planes of the centre and of a neighbour; split it")
            if first >= own_planes:
                names.add(node.name)
        elif names.intersection(node.operands) - {pool}:
            if pool in names:
                raise ModelError(
                    f"node {node.name} reads a neighbour's nodes after {pool}; read only the pool"
                )
            names.add(node.name)
    if pool not in names:
        raise ModelError(f"pool is {pool}; name a node that depends on the neighbour's planes")
    if stray := names.intersection(graph.outputs) - {pool}:
        raise ModelError(f"the output {min(stray)} is a neighbour's node; give the pool or a later node")
    return names
