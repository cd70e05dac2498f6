"""The engine's two entry points."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from torchfix_codemods.engine.checking import debugging
from torchfix_codemods.engine.jobs import Job, Result, Settings, Tree
from torchfix_codemods.engine.stack import on_large_stack
from torchfix_codemods.engine.worker import Worker
from torchfix_codemods.findings import Finding

# Below this, a process costs more to start, and to read the shared modules again, than it saves.
_BYTES_PER_WORKER = 750_000


def run(
    tree: Tree,
    jobs: Sequence[Job],
    settings: Settings,
    workers: int = 1,
    on_done: Callable[[Result], None] | None = None,
) -> list[Result]:
    """One result for each job, in their order. `on_done` is called in this thread, as each is finished."""
    results: dict[int, Result] = {}

    def done(index: int, result: Result) -> None:
        results[index] = result
        if on_done:
            on_done(result)

    if workers > 1 and not debugging():
        sizes = [min(_size(tree, job.path), settings.max_bytes) for job in jobs]
        workers = min(workers, len(jobs), sum(sizes) // _BYTES_PER_WORKER)
        if workers > 1:
            from torchfix_codemods.engine.pool import run_in_pool

            portable = Tree(tree.root, list(tree.paths), dict(tree.overlay))
            run_in_pool(Worker(portable, settings), jobs, sizes, workers, done)

    worker = Worker(tree, settings)
    left = [index for index in range(len(jobs)) if index not in results]
    on_large_stack(((index, worker(jobs[index])) for index in left), lambda answer: done(*answer))
    return [results[index] for index in range(len(jobs))]


def apply_chosen(tree: Tree, job: Job, settings: Settings, findings: Collection[Finding]) -> Result:
    """Make the fixes of just these findings of an earlier run, safe or not, with the usual verification."""
    results: list[Result] = []
    on_large_stack(map(Worker(tree, settings, findings), [job]), results.append)
    return results[0]


def _size(tree: Tree, path: Path) -> int:
    try:
        return len(tree.overlay[path]) if path in tree.overlay else path.stat().st_size
    except OSError:
        return 0
