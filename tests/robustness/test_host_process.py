"""Good manners towards the program that imports us. Most of these run in a process of their own."""

import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pytest
from states import KINDS, feed

import pymetrics as pm

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or sends signals")


def run(program, *arguments, **environment):
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    unset = dict.fromkeys(["PYMETRICS_NUM_THREADS", "OMP_NUM_THREADS", "PYMETRICS_SIMD"], "")
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program), *arguments],
        env={**os.environ, **unset, "PYTHONPATH": os.pathsep.join(paths), **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )


def output(*arguments, **environment):
    finished = run(*arguments, **environment)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


def test_importing_loads_nothing_but_numpy():
    program = """
        import sys, numpy
        before = set(sys.modules)
        from pymetrics import *
        count([0, 1], [0.1, 0.9]).roc_auc()
        loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(*loaded - sys.stdlib_module_names - {"numpy"})
    """
    assert output(program) == "pymetrics"


def test_a_missing_extra_is_named():
    program = """
        import sys, pymetrics as pm
        sys.modules["matplotlib"] = None
        pm.count([1], [1]).plot("roc")
    """
    assert 'pip install ".[plot]"' in run(program).stderr


def test_the_environment_sets_the_defaults():
    program = "import pymetrics as pm; print(pm.get_num_threads(), pm.build_info()['simd'])"
    assert output(program, OMP_NUM_THREADS="5,2", PYMETRICS_SIMD="baseline") == "5 baseline"
    assert output(program, OMP_NUM_THREADS="5", PYMETRICS_NUM_THREADS="3").startswith("3 ")
    assert "PYMETRICS_SIMD=avx9 is ignored" in run(program, PYMETRICS_SIMD="avx9").stderr


@linux_only
def test_threads_default_to_the_cores_we_may_use():
    program = """
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        import pymetrics
        print(pymetrics.get_num_threads())
    """
    assert output(program) == "1"


@pytest.mark.parametrize("order", ["threadpoolctl, pymetrics", "pymetrics, threadpoolctl"])
def test_threadpoolctl_sees_and_limits_our_threads(order):
    program = f"""
        import {order}
        with threadpoolctl.threadpool_limits(1):
            print(pymetrics.get_num_threads())
        pools = threadpoolctl.threadpool_info()
        print(*(pool["num_threads"] for pool in pools if pool["user_api"] == "pymetrics"))
    """
    assert output(program, PYMETRICS_NUM_THREADS="7").split() == ["1", "7"]


def test_joblib_workers_share_the_cores():
    program = """
        import os
        del os.environ["OMP_NUM_THREADS"]
        import joblib, pymetrics as pm
        print(*joblib.Parallel(2)(joblib.delayed(pm.get_num_threads)() for _ in range(2)))
    """
    assert output(program).split() == [str(max(joblib.cpu_count() // 2, 1))] * 2


@linux_only
def test_callers_on_many_threads_share_one_limit():
    program = """
        import os, threading, time, numpy as np, pymetrics as pm
        pm.set_num_threads(4)
        rows = np.broadcast_to(True, 2**29), np.broadcast_to(np.float32(1), 2**29)
        count = lambda: pm.count(*rows, thresholds=[0.5])
        callers = [threading.Thread(target=count) for _ in range(4)]
        before = most = len(os.listdir("/proc/self/task"))
        for caller in callers:
            caller.start()
        while all(caller.is_alive() for caller in callers):
            most = max(most, len(os.listdir("/proc/self/task")))
            time.sleep(0.005)
        print(most - before - len(callers))
    """
    assert 1 <= int(output(program)) <= 3


@linux_only
def test_workers_are_kept_sleep_and_do_not_live_through_a_fork():
    program = """
        import os, signal, time, numpy as np, pymetrics as pm
        def threads():
            return set(os.listdir("/proc/self/task"))
        def workers_after_counting():
            rows = np.broadcast_to(True, 10**5), np.broadcast_to(0.7, 10**5)
            assert pm.count(*rows, thresholds=[0.5]).tp == 10**5
            return threads() - {str(os.getpid())}
        first = workers_after_counting()
        print(len(first), workers_after_counting() == first)
        start = time.process_time()
        time.sleep(0.5)
        print(time.process_time() - start < 0.1, flush=True)
        if not (child := os.fork()):
            signal.alarm(60)
            os._exit(len(workers_after_counting()))
        print(os.WEXITSTATUS(os.waitpid(child, 0)[1]), len(threads()))
        print(len(workers_after_counting()))
    """
    found = output(program, PYMETRICS_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1")
    assert found.split() == ["1", "True", "True", "1", "1", "1"]


@linux_only
def test_workers_follow_their_callers_cores_and_take_no_signals():
    program = """
        import os, signal, numpy as np, pymetrics as pm
        every = os.sched_getaffinity(0)
        for cores in ({min(every)}, every, {max(every)}):
            os.sched_setaffinity(0, cores)
            pm.count(np.ones(10**5, bool), np.ones(10**5), thresholds=[0.5])
            threads = map(int, os.listdir("/proc/self/task"))
            print(list(map(os.sched_getaffinity, threads)) == [cores] * 2)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        print(signal.sigwait([signal.SIGTERM]) == signal.SIGTERM)
    """
    found = output(program, PYMETRICS_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1")
    assert found.split() == ["True"] * 4


@linux_only
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer's frames are larger")
def test_importing_in_the_child_of_a_thread_with_a_small_stack():
    program = """
        import os, threading, numpy
        def fork():
            if not (child := os.fork()):
                import pymetrics as pm
                os._exit(int(pm.count([1], [1], thresholds=[0.5]).tp[0]))
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        threading.stack_size(1 << 18)
        (thread := threading.Thread(target=fork)).start()
        thread.join()
    """
    assert output(program) == "1"


@pytest.mark.parametrize("kind", KINDS)
def test_one_counter_on_several_python_threads(kind):
    shared, alone = KINDS[kind](), KINDS[kind]()
    batches = [(seed, 40_000 if seed % 5 == 0 else 20) for seed in range(40)]

    def work(batch):
        feed(shared, *batch)
        shared.merge(shared.empty())
        return shared.counts()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, batches))
    for batch in batches:
        feed(alone, *batch)
    assert shared.to_bytes() == alone.to_bytes()


@linux_only
@pytest.mark.parametrize("kind", ["thresholds", "exact", "groups"])
def test_a_forked_child_gets_whole_counters_while_another_thread_updates(kind):
    program = """
        import os, signal, sys, threading
        from states import KINDS, feed
        counter, done = KINDS[sys.argv[1]](), threading.Event()
        def keep_feeding():
            while not done.is_set():
                feed(counter, 1, 200_000)
        feeder = threading.Thread(target=keep_feeding)
        feeder.start()
        for _ in range(8):
            if not (child := os.fork()):
                signal.alarm(60)
                before = counter.rows
                feed(counter, 1, 200_000)
                counter.to_bytes()
                os._exit(before % 600_000 != 0 or counter.rows != before + 600_000)
            print(os.waitpid(child, 0)[1])
        done.set()
    """
    assert output(program, kind).split() == ["0"] * 8


@linux_only
def test_a_child_forked_while_another_thread_encodes_text_can_encode_its_own():
    program = """
        import os, signal, threading
        import pymetrics as pm
        from pymetrics._inputs.categories import Text
        encoding, forked, encode = threading.Event(), threading.Event(), Text._encode
        def pause(*arguments):
            Text._encode = encode
            encoding.set()
            forked.wait()
            return encode(*arguments)
        def count():
            pm.PerGroup(pm.CurveCounter()).update([1], [0.5], groups=["a"])
        Text._encode = pause
        threading.Thread(target=count).start()
        assert encoding.wait(60)
        if not (child := os.fork()):
            signal.alarm(10)
            count()
            os._exit(0)
        forked.set()
        print(os.waitpid(child, 0)[1])
    """
    assert output(program).split() == ["0"]


@linux_only
def test_a_fork_waits_for_a_name_that_another_thread_is_importing():
    program = """
        import os, signal, sys, threading, time
        import pymetrics as pm
        importing = threading.Event()
        def pause(event, arguments):
            if event == "import" and arguments[0] == "pymetrics._results.confusion":
                importing.set()
                time.sleep(0.3)
        sys.addaudithook(pause)
        threading.Thread(target=lambda: pm.ConfusionCounter).start()
        assert importing.wait(60)
        if not (child := os.fork()):
            signal.alarm(10)
            os._exit(pm.ConfusionCounter().rows)
        print(os.waitpid(child, 0)[1])
    """
    assert output(program).split() == ["0"]


@linux_only
@pytest.mark.skipif(os.name == "posix" and os.uname().machine != "x86_64", reason="sets MXCSR")
def test_flush_to_zero_in_the_host_changes_nothing():
    program = """
        import ctypes, numpy as np, pymetrics as pm
        n = 600_000
        labels, tiny = np.arange(n) % 2, np.arange(n, dtype="u4") % 5
        inputs = [tiny.view("f4"), tiny.astype("u8").view("f8")]
        def results(thresholds):
            for values in inputs:
                for counter in (pm.ThresholdCounter(thresholds), pm.CurveCounter(max_points=3)):
                    counter.update(labels, values, values)
                    counter.update(labels[:9], values[:9], values[:9])
                    counts = pm.from_bytes(counter.to_bytes()).counts()
                    yield counter.to_bytes(), counts.tp.tobytes(), counts.thresholds.tobytes()
        expected = list(results([1e-323, 3e-45]))
        pm._counters.counters._prepare.cache_clear()
        libm, mode = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        libm.fegetenv(mode)
        mode[7] |= 0x8040
        libm.fesetenv(mode)
        print(list(results([1e-323, 3e-45])) == expected, inputs[1][1] * 2 == 0)
    """
    assert output(program) == "True True"


@linux_only
@pytest.mark.parametrize(
    "kind",
    [
        "thresholds",
        "exact",
        "bounded",
        "classes",
        "confusion",
        "calibration",
        "class-calibration",
        "jackknife",
        "jackknife-curve",
        "jackknife-confusion",
    ],
)
def test_ctrl_c_stops_a_call_that_would_take_hours_and_loses_nothing(kind):
    program = """
        import os, signal, sys, threading, numpy as np
        from states import filled
        counter = filled(sys.argv[1], 1)
        before, shape = counter.to_bytes(), (2**45, 3)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        rows = np.broadcast_to(True, shape), np.broadcast_to(np.float32(1), shape)
        try:
            counter.update(*rows, **{"units": 7} if "jackknife" in sys.argv[1] else {})
        except KeyboardInterrupt:
            print(counter.to_bytes() == before)
    """
    assert output(program, kind) == "True"


@linux_only
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer maps terabytes")
@pytest.mark.parametrize(
    "kind",
    [
        "exact",
        "group-curves",
        "groups",
        "group-calibration",
        "group-confusion",
        "confusion",
        "jackknife-curve",
    ],
)
def test_running_out_of_memory_loses_nothing(kind):
    program = """
        import resource, sys, numpy as np, pymetrics as pm
        from states import KINDS
        n, rng = 1_200_000, np.random.default_rng(0)
        rows = rng.random(n) < 0.5, rng.random(n), rng.random(n)
        keys = {"groups": np.arange(n) % 50_000} if "group" in sys.argv[1] else {}
        counter = KINDS[sys.argv[1]]()
        if "confusion" in sys.argv[1]:
            rows = *rng.integers(4 if keys else 50_000, size=(2, n)), rows[2]
        if "jackknife" in sys.argv[1]:
            keys = {"units": np.arange(n)}
        if sys.argv[1] == "groups":
            counter = pm.PerGroup(pm.ThresholdCounter(np.arange(30)))
        expected, refusals = counter.empty(), 0
        for spare in range(4, 400, 24):
            mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (mapped + (spare << 20), -1))
            try:
                counter.update(*rows, **keys)
                counted = True
            except MemoryError:
                counted, refusals = False, refusals + 1
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
            if counted:
                expected.update(*rows, **keys)
            if expected.rows == 2 * n:
                break
        print(refusals > 0, counter.rows > 0, counter.to_bytes() == expected.to_bytes())
    """
    assert output(program, kind) == "True True True"


@linux_only
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer maps terabytes")
def test_a_sort_that_runs_out_of_memory_midway_counts_no_group_twice():
    program = """
        import resource, numpy as np, pymetrics as pm
        n, rng = 1_000_000, np.random.default_rng(0)
        rows, keys = (rng.random(n) < 0.5, rng.normal(size=n), rng.random(n)), np.arange(n) % 20
        counter, expected = pm.PerGroup(pm.CurveCounter()), pm.PerGroup(pm.CurveCounter())
        for each in (counter, expected):
            each.update(*rows, groups=keys)
        refusals = 0
        for spare in range(2, 26, 4):
            mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (mapped + (spare << 20), -1))
            try:
                counter.rows_by_group()
            except MemoryError:
                refusals += 1
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(refusals > 2, counter.to_bytes() == expected.to_bytes())
    """
    assert output(program, PYMETRICS_NUM_THREADS="1") == "True True"


@linux_only
def test_being_killed_while_saving_leaves_the_old_file_whole(tmp_path):
    # The system kills the process at the moment its file passes the size limit.
    program = """
        import resource, signal, sys, numpy as np, pymetrics as pm
        counter = pm.CurveCounter()
        counter.update([1], [1])
        counter.save(sys.argv[1])
        counter.update(np.ones(10**5), np.random.default_rng(0).random(10**5))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))
        counter.save(sys.argv[1])
    """
    assert run(program, str(tmp_path / "state.pym")).returncode < 0
    assert pm.load(tmp_path / "state.pym").rows == 1


@linux_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_being_told_to_end_while_saving_leaves_no_draft(tmp_path, name):
    program = f"""
        import os, signal, sys, pymetrics as pm
        signal.signal(signal.{name}, signal.SIG_DFL)
        os.fsync = lambda _: signal.raise_signal(signal.{name})
        pm.CurveCounter().save(sys.argv[1])
    """
    assert run(program, str(tmp_path / "state.pym")).returncode == -getattr(signal, name)
    assert not list(tmp_path.iterdir())


def test_exiting_while_a_daemon_thread_counts():
    program = """
        import threading, time, numpy as np, pymetrics as pm
        def count_forever(rows):
            while True:
                pm.count(np.broadcast_to(True, rows), np.broadcast_to(0.5, rows), thresholds=[0.5])
        for rows in (10**6, 10**13):
            threading.Thread(target=count_forever, args=[rows], daemon=True).start()
        time.sleep(0.3)
        print("done")
    """
    assert output(program) == "done"


@linux_only
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer holds on to freed memory")
def test_merging_a_bounded_curve_again_and_again_takes_no_more_memory():
    program = """
        import numpy as np, pymetrics as pm
        rng, shard = np.random.default_rng(0), pm.CurveCounter(max_points=65_536)
        total, pages = shard.empty(), []
        for rows in (300_000, 5000):
            shard.update(rng.random(rows) < 0.5, rng.random(rows))
        for _ in range(150):
            total.merge(shard)
            pages.append(int(open("/proc/self/statm").read().split()[1]))
        print((pages[-1] - pages[10]) * 4096 // 10**6)
    """
    assert int(output(program)) < 30


@linux_only
def test_ctrl_c_during_the_sort_of_a_tf_style_batch_counts_nothing():
    program = """
        import signal, numpy as np, pymetrics as pm
        value, update_op = pm.auc()
        rows = np.arange(2_000_000) % 2, np.random.default_rng(0).random(2_000_000)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.005)
        try:
            update_op(*rows)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except KeyboardInterrupt:
            print(value.variables["true_positives"][0])
    """
    assert output(program) in ("0.0", "")  # nothing if the machine is too fast to be interrupted
