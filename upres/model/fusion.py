"""The graphs of mfsr and uwtdenoise, which also read neighbouring frames. See docs/fusion.md."""

from .graph import Graph, ModelError

# By kind: the subsampling of each input plane of the centre frame, and then of a neighbour.
PLANES = {
    "mfsr": ((1, 2, 2), (2,) * 22),
    "uwtdenoise": ((1,) + (2,) * 6, (2,) * 10),
}


def neighbour_nodes(graph: Graph, kind: str, pool: str | None) -> set[str]:
    """The nodes that run once for each neighbour. Raises ModelError unless `pool` is the only way out."""
    *_, last = (node for node in graph.nodes if node.op == "input")
    if last.planes != (wanted := len(PLANES[kind][1])):
        raise ModelError(
            f"the last input {last.name} has {last.planes} planes; give it the neighbour's {wanted}"
        )
    if any(shape.size.denominator > 2 for shape in graph.shapes().values()):
        raise ModelError("its cells are larger than 2x2 pixels, which a fusion network's may not be")
    names = {last.name}
    for node in graph.nodes:
        if node.padding == "none" and node.weight is not None and node.weight.shape[-1] > 1:
            raise ModelError(f"node {node.name} has no padding, which a fusion network needs")
        if names.intersection(node.operands) - {pool}:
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
