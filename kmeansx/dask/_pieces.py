"""Python values on Dask, one for each block of rows or group of blocks.

It is what a list of `dask.delayed` objects would be, but has one graph for them all, which
takes far less time to build and submit in every iteration.
"""

import pickle
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial, reduce
from itertools import accumulate, pairwise
from typing import Any

import dask.threaded
import numpy as np
from dask.base import get_scheduler
from dask.system import CPU_COUNT
from dask.task_spec import DataNode, Task, TaskRef
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from kmeansx import _core  # noqa: F401  (loads OpenMP before `openmp` looks for it)
from kmeansx._engine.source import Merge
from kmeansx._environment import default_environment

#: How many results one task of a tree merges.
FAN_IN = 8
#: Up to this total, the centers go out inside each task. Beyond it they are sent once, and
#: the workers get them from each other, which spares the scheduler but takes a hop more.
MAX_REPEATED_BYTES = 1 << 20


@cache
def openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


@default_environment
def on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """Dask already runs a task for each core, so a task must start no threads."""
    with openmp().limit(limits=1):
        return function(*arguments)


class Box:
    """A value that Dask does not search for keys, but whose size it knows.

    The size is what keeps tasks near their rows, and lets a full worker spill them.
    """

    def __init__(self, value: Any) -> None:
        self.value, self.token = value, uuid.uuid4().hex

    def __dask_tokenize__(self) -> str:
        """Or Dask would pickle and hash the centers for each task, to name the graph."""
        return self.token

    def _split(self) -> tuple[bytes, list[NDArray[np.uint8]]]:
        """A pickle, and views of the arrays that it leaves out."""
        buffers: list[pickle.PickleBuffer] = []
        frame = pickle.dumps(self.value, protocol=5, buffer_callback=buffers.append)
        return frame, [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]

    def __sizeof__(self) -> int:
        frame, arrays = self._split()
        return len(frame) + sum(map(len, arrays))

    def __reduce__(self) -> tuple[Any, ...]:
        """A step takes arrays out of a state before it overwrites them. So a copy is
        sound if they are all still there once it is made."""
        frame, views = self._split()
        copies = [view.copy() for view in views]
        is_sound = len(self._split()[1]) == len(views)
        return (Box._join, (frame, copies)) if is_sound else self.__reduce__()

    @staticmethod
    def _join(frame: bytes, arrays: list[NDArray[np.uint8]]) -> Box:
        """Arrays arrive at any offset in a message, and the core needs them aligned."""
        return Box(pickle.loads(frame, buffers=[array.copy().data for array in arrays]))


def run(*boxes: Any) -> Box:
    """Call the first value with the others."""
    values = (box.value if isinstance(box, Box) else box for box in boxes)
    return Box(on_one_thread(*values))


def merge_all(merge: Callable[[Any, Any], Any], *values: Any) -> Any:
    return reduce(merge, values)


def as_list(*values: Any) -> list[Any]:
    return list(values)


def join_and_cut(part: slice, *arrays: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate(arrays)[part].copy()


def new_name(title: str) -> str:
    """Dask times tasks, and shows them, by the title."""
    return f"{title}-{uuid.uuid4().hex}"


def title_of(function: Any) -> str:
    return str(getattr(function, "__name__", None) or function.func.__name__)


def release(handles: Iterable[Any]) -> None:
    """Let a cluster forget these values, once the tasks that it was given have read them."""
    for handle in handles:
        if not isinstance(handle, Box):
            handle.release()


def collect(client: Any, futures: list[Any]) -> Any:
    try:
        return client.gather(futures)
    except BaseException:
        release(futures)  # or the client would keep the error, and through it all the blocks
        raise


def current_client() -> Any:
    client = getattr(get_scheduler(), "__self__", None)
    return client if hasattr(client, "gather") else None


def submit(graph: Mapping[Any, Any], keys: list[Any]) -> tuple[list[Any], Callable[..., Any]]:
    """What stands for each key in later graphs, and a call that gets the values of such."""
    if client := current_client():
        return client.get(graph, keys, sync=False), partial(collect, client)
    get: Any = get_scheduler() or dask.threaded.get
    return list(get(graph, keys)), list


class Pieces:
    """Nothing is computed before a call to `persist`, `compute`, `fold` or `update`."""

    def __init__(self, graph: dict[Any, Any], keys: list[Any]) -> None:
        self.graph, self.keys = graph, keys
        self.handles: list[Any] = []  # of all that a cluster keeps for these pieces

    @classmethod
    def of(cls, collection: Any, optimize: bool = True) -> Pieces:
        """The chunks of an array, or the partitions of a DataFrame.

        Keep the collection until they are submitted: it alone holds what it has persisted.
        """
        chunks = np.asarray(collection.to_delayed(optimize_graph=optimize), object).ravel()
        return cls(dict(chunks[0].__dask_graph__()), [chunk.key for chunk in chunks])

    def __getitem__(self, places: Iterable[int]) -> Pieces:
        return Pieces(self.graph, [self.keys[place] for place in places])

    def map(self, function: Callable[..., Any], *others: Pieces | list[Any]) -> Pieces:
        """`function` of each value, and of the values in its place in the `others`."""
        graph: dict[Any, Any] = {}
        call: Any = Box(function)
        if sys.getsizeof(call) * len(self.keys) > MAX_REPEATED_BYTES:
            shared = new_name("send")
            graph[shared], call = DataNode(shared, call), TaskRef(shared)
        columns: list[Iterable[Any]] = []
        for other in self, *others:
            if isinstance(other, Pieces):
                graph |= other.graph
                columns.append(map(TaskRef, other.keys))
            else:
                columns.append(map(Box, other))
        name = new_name(title_of(function))
        keys = [(name, place) for place in range(len(self.keys))]
        for key, *arguments in zip(keys, *columns, strict=True):
            graph[key] = Task(key, run, call, *arguments)
        return Pieces(graph, keys)

    def recut(self, lengths: list[int], new_lengths: list[int]) -> Pieces:
        """Arrays of these `lengths`, laid end to end and cut anew."""
        graph, name = dict(self.graph), new_name("recut")
        edges, keys = np.cumsum([0, *lengths]), []
        for place, (start, end) in enumerate(pairwise(accumulate(new_lengths, initial=0))):
            first, last = edges.searchsorted(start, "right") - 1, edges.searchsorted(end)
            call = Box(partial(join_and_cut, slice(start - edges[first], end - edges[first])))
            keys.append(key := (name, place))
            graph[key] = Task(key, run, call, *map(TaskRef, self.keys[first:last]))
        return Pieces(graph, keys)

    def grouped(self, groups: list[list[int]]) -> Pieces:
        """A list for each group, of the values in its places."""
        graph, name, call = dict(self.graph), new_name("group"), Box(as_list)
        keys = [(name, place) for place in range(len(groups))]
        for key, places in zip(keys, groups, strict=True):
            graph[key] = Task(key, run, call, *(TaskRef(self.keys[place]) for place in places))
        return Pieces(graph, keys)

    def holders(self) -> tuple[list[str], int]:
        """For persisted values the worker that has each, if any, and the threads in all."""
        if not (client := current_client()):
            return [""] * len(self.keys), dask.config.get("num_workers", None) or CPU_COUNT
        found = client.who_has(self.handles)
        holders = [min(found.get(key, ()), default="") for key in self.keys]
        return holders, max(1, sum(client.nthreads().values()))

    def persist(self) -> Pieces:
        """The same values, kept on the workers for as long as the result is."""
        return self._held_as(submit(self.graph, self.keys)[0])

    def compute(self) -> list[Any]:
        handles, gather = submit(self.graph, self.keys)
        return [box.value for box in gather(handles)]

    def fold[T](self, merge: Merge[T]) -> T:
        """Merge the values in a tree, whose shape depends on their number alone."""
        values: list[T] = self._branches(merge).compute()
        return reduce(merge, values)

    def update[T](
        self, result: Callable[[Any], T], merge: Merge[T], spent: Pieces | None
    ) -> tuple[Pieces, T]:
        """`persist`, and `fold` the `result` of each value, in one round trip.

        A client sends its scheduler one batch of messages in 10 ms, so a release between
        two updates would hold up the second. Instead the results are kept with the values,
        and the next update releases them as `spent`, while its own tasks run.
        """
        top, n = self.map(result)._branches(merge), len(self.keys)
        handles, gather = submit(top.graph, self.keys + top.keys)
        if spent:
            release(spent.handles)
        total = reduce(merge, (box.value for box in gather(handles[n:])))
        return self._held_as(handles), total

    def _held_as(self, handles: list[Any]) -> Pieces:
        held = Pieces(dict(zip(self.keys, handles, strict=False)), self.keys)
        held.handles = handles
        return held

    def _branches(self, merge: Merge[Any]) -> Pieces:
        """The tree up to its last merge, which is quicker here than in one more task."""
        graph, keys = dict(self.graph), self.keys
        function = Box(partial(merge_all, merge))
        while len(keys) > FAN_IN:
            groups = [keys[start : start + FAN_IN] for start in range(0, len(keys), FAN_IN)]
            name = new_name("merge")
            keys = [(name, place) for place in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                graph[key] = Task(key, run, function, *map(TaskRef, group))
        return Pieces(graph, keys)
