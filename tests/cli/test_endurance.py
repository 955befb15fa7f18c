"""Long runs and heavy loads: flat memory, and the same result every time."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support.ffmpeg import DEVICE, NULL, TIMEOUT, File, Job, command_line, encode, execute, process
from support.filters import link
from support.video import same, scene

pytestmark = pytest.mark.slow

# Over what is measured, 64 bytes lost a frame, or 16 KiB a rebuild, come to more.
ALLOWED_GROWTH_MIB = 4
# The gauge of srcnn's default takes as long on a tiny frame as on a large one.
LEAST_WORK = {"srcnn": {"source": "clean"}, "mfsr": {"iterations": 1}, "uwtdenoise": {"levels": 1}}


def host_mib(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def gpu_mib(pid):
    """None where the driver does not say, as in some containers."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    match = re.search(rf"^{pid}, *(\d+)", execute(query, check=False).stdout.decode(), re.MULTILINE)
    return int(match[1]) if match else None


def frames_done(progress):
    return int(("0", *re.findall(r"frame=(\d+)", progress.read_text()))[-1])


def idle_gpu_mib(pid, progress):
    """Waits until frames stop coming, since in the middle of a rebuild the filter's memory is free."""
    before = None
    while before != (before := frames_done(progress)):
        time.sleep(1)
    return gpu_mib(pid)


def wait_for_frames(running, progress, count):
    deadline = time.monotonic() + TIMEOUT
    while frames_done(progress) < count:
        assert running.poll() is None, "ffmpeg ended early"
        assert time.monotonic() < deadline, f"frame {count} never came"
        time.sleep(0.05)


def check_flat_memory(any_filter, source, pair, frames, repeats, folder):
    """Feeds two frames over and over through a pipe, and measures after a fifth of them and after all.

    The filter gets each frame `repeats` times, which spares the work of passing them between threads.
    """
    stream, progress = folder / "stream", folder / "progress"
    progress.touch()
    temporal = {"radius": 1, "lookahead": 0} if any_filter.temporal else {}
    options = {"preset": "fast", "threads": 1} | any_filter.sized(8, 4) | temporal
    chain = any_filter(**options, **LEAST_WORK.get(any_filter.twin_name, {}))
    if repeats > 1:
        chain = link(f"fps={25 * repeats}", chain, f"framestep={repeats}")
    chain = link("format=yuv420p", "hwupload" if any_filter.on_gpu else "", chain)
    reports = ["-progress", progress, "-stats_period", 0.05]
    reading = ["-probesize", 32, *source, "-threads", 1, "-i", "-"]
    command = command_line(*DEVICE, *reports, *reading, "-vf", chain, "-noautoscale", *NULL, level="error")
    host, gpu = [], []
    # cat stands between, so that a filter that hangs blocks a process that can be ended, and not this one.
    with subprocess.Popen(command, stdin=subprocess.PIPE) as running:
        feeders = []
        try:
            for start, end in (0, frames // 5), (frames // 5, frames):
                stream.write_bytes(pair * ((end - start) // 2))
                feeders.append(subprocess.Popen(["cat", stream], stdout=running.stdin))
                wait_for_frames(running, progress, end - 8)
                feeders[-1].wait(TIMEOUT)
                host.append(host_mib(running.pid))
                gpu.append(idle_gpu_mib(running.pid, progress) if any_filter.on_gpu else 0)
            running.stdin.close()
            assert running.wait(TIMEOUT) == 0
        finally:
            for each in running, *feeders:
                each.kill()
    assert f"frame={frames}\n" in progress.read_text()
    assert host[1] - host[0] < ALLOWED_GROWTH_MIB
    if None in gpu:
        pytest.skip("host memory is flat, but nvidia-smi does not give this process's GPU memory")
    assert gpu[1] - gpu[0] < ALLOWED_GROWTH_MIB


def test_memory_is_flat_over_100000_frames(any_filter, tmp_path):
    source = ["-f", "rawvideo", "-video_size", "4x2"]
    check_flat_memory(any_filter, source, scene(size=(4, 2), frames=2).to_raw(), 1000, 100, tmp_path)


def test_memory_is_flat_over_500_rebuilds(any_filter, tmp_path):
    pair = b"".join(
        b"P5 %d 2 255\n" % width + scene(size=(width, 2), pix_fmt="gray").to_raw() for width in (4, 6)
    )
    check_flat_memory(any_filter, ["-f", "pgm_pipe", "-frame_size", 16], pair, 500, 1, tmp_path)


@pytest.mark.every_filter
def test_100_runs_give_one_result(any_filter):
    """Fifty graphs run at once, each with two instances of the filter."""
    video = any_filter.footage(size=(32, 16), frames=3)
    branch = any_filter.around(any_filter(), "yuv420p")
    results = process(
        *[Job(video, f"split[a][b];[a]{branch}[c];[b]{branch}[d];[c][d]vstack", "yuv420p")] * 50
    )
    upper, lower = results[0].luma.reshape(3, 2, -1).swapaxes(0, 1)
    assert (upper == lower).all()
    assert all(same(result, results[0]) for result in results)


def test_32_streams_at_once(any_filter, tmp_path):
    """Each has its own decoder, and none may show anything of another."""
    clips = [encode(scene(seed, size=(64, 64), frames=2), tmp_path / f"{seed}.mp4") for seed in range(2)]
    results = process(
        *(Job(File(clip), any_filter(preset="fast"), "yuv420p") for clip in clips),
        *(any_filter.decoding(clip, preset="fast") for clip in clips * 16),
    )
    assert all(same(result, results[number % 2]) for number, result in enumerate(results))


@pytest.mark.host
def test_running_out_of_memory_is_a_clear_error(any_filter):
    chain = any_filter(format="yuv444p16", **({"radius": 4} if any_filter.temporal else {}))
    command = command_line("-f", "lavfi", "-i", "color=s=8000x8000:d=0.04,format=gray", "-vf", chain, *NULL)
    run = execute(["prlimit", f"--as={500 << 20}", *command], check=False, env={"MALLOC_ARENA_MAX": "1"})
    assert run.status != 0 and run.lines("memory")
