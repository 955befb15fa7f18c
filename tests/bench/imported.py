"""Imported networks beside PyTorch with cuDNN, and the twin beside ONNX Runtime."""

import importlib.util
from collections.abc import Iterator
from dataclasses import replace

from measure.report import FAILED, Row, Table
from measure.tools import warn

from bench import cases
from bench.cases import P540, P1080, Bench, Case, Size
from bench.through_ffmpeg import twin_fps
from bench.through_library import BEST_PATH, memory_mib, older_paths, time_cases

# The work, and the least speed-up over cuDNN on each path that has a target.
ON_GPU: dict[str, tuple[Size, int, dict[int, float]]] = {
    "Compact 16x64": (P540, 4, {BEST_PATH: 3, 80: 2.2}),
    "ArtCNN C4F32": (P1080, 2, {BEST_PATH: 3.5}),
    "ArtCNN C4F16": (P1080, 2, {BEST_PATH: 6}),
    "SPAN 5x48": (P1080, 2, {BEST_PATH: 3}),
}


def _missing_packages() -> str:
    missing = [
        name for name in ("torch", "onnx", "onnxruntime", "safetensors") if not importlib.util.find_spec(name)
    ]
    return f"Not measured: it needs {', '.join(missing)}." if missing else ""


def against_cudnn(bench: Bench) -> Iterator[Table]:
    title = "Imported networks"
    if "srcnn" not in bench.selection.filters:
        return
    if remark := _missing_packages():
        yield Table(title, remark=remark)
        return
    from bench import community

    peers, timed, multiply_adds = {name: community.Peer(name) for name in ON_GPU}, {}, {}
    for number, (name, (size, scale, _)) in enumerate(ON_GPU.items()):
        model = bench.selection.scratch / f"imported{number}.safetensors"
        multiply_adds[name] = peers[name].write(model) * size[0] * size[1]
        timed[name] = Case("srcnn medium", size, scale, model=model)
    paths = [BEST_PATH, *older_paths(bench)]
    results = time_cases(bench, [(case, path) for case in timed.values() for path in paths])
    rows = []
    for name, case in timed.items():
        try:
            peer = peers[name].cudnn_microseconds(case.size)
        except (RuntimeError, AssertionError) as error:  # such as a PyTorch without CUDA
            warn(f"PyTorch failed on {name}: {error}")
            peer = FAILED
        for path in paths:
            ours = results[case, path]["us"]
            test = f"{case.work}, speed-up" + (f", sm_{path} path" if path else "")
            note = (
                f"ours {ours:,.0f} us, {2e-6 * multiply_adds[name] / ours:,.0f} TFLOP/s; cuDNN {peer:,.0f} us"
            )
            rows.append(Row(name, test, peer / ours, "x", ON_GPU[name][2].get(path), note=note))
        best = results[case, BEST_PATH]
        rows.append(Row(name, "start-up", best["start_ms"], "ms", at_most=cases.MOST_START_MS))
        rows.append(Row(name, "GPU memory", memory_mib(best), "MiB", at_most=cases.MOST_MIB["srcnn"]))
    remark = (
        "Random weights. Ours is NV12 to NV12, all planes. The peer is the bare network in "
        f"{community.PYTORCH}: cuDNN's fastest kernels, fp16, channels last, replayed as a CUDA graph."
    )
    yield Table(title, rows, remark)


def against_onnxruntime(bench: Bench) -> Iterator[Table]:
    title = "Networks on the CPU"
    if "srcnn medium" not in bench.subjects():
        return
    if remark := _missing_packages():
        yield Table(title, remark=remark)
        return
    from bench import community

    built_in = Case("srcnn medium", P540, 2, source="clean")
    imported = replace(built_in, source="", model=bench.selection.scratch / "imported.safetensors")
    rows = []
    for name, case, least in (("srcnn medium", built_in, 1), ("ArtCNN C4F16", imported, None)):
        peer = community.Peer(name)
        if case.model:
            peer.write(case.model)
        ours = 1 / twin_fps(bench, case, cases.TWIN_THREADS)
        theirs = peer.onnxruntime_seconds(case.size, cases.TWIN_THREADS)
        note = f"ours {ours:.3f} s; ONNX Runtime {theirs:.3f} s"
        test = f"{case.work}, {cases.TWIN_THREADS} threads, speed-up"
        rows.append(Row(name, test, theirs / ours, "x", least, note=note))
    remark = f"Ours is through ffmpeg, all planes. The peer is the bare network in {community.ORT}, in fp32."
    yield Table(title, rows, remark)
