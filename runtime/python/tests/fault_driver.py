"""Takes part in the fault server's run, as the client that its argument names: sync, async or stdlib.

The protocol is in runtime/conformance/README.md.
"""

import asyncio
import json
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing, contextmanager
from itertools import islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import tangram_runtime as runtime

KINDS = {runtime.APIError: "api", runtime.TransportError: "transport", runtime.DecodeError: "decode"}
writing = threading.Lock()


def write(line):
    with writing:
        print(json.dumps(line), flush=True)


def make_client(kind, setup):
    return kind(
        runtime.Table(Path(setup["table"]).read_bytes()),
        base_url=setup["baseUrl"],
        token=setup["token"],
        credentials=setup["credentials"],
        policy=runtime.Policy.allow_all(),
        retries=setup["retries"],
        backoff=(setup["backoffMs"] / 1000,) * 2,
        limits=runtime.Limits(
            response_bytes=setup["limits"]["responseBytes"], event_bytes=setup["limits"]["eventBytes"]
        ),
    )


@contextmanager
def answering(client, call):
    outcome = {"id": call["id"], "result": [] if call["items"] else None}
    try:
        yield client.with_options(headers=call["headers"], timeout=call["timeoutMs"] / 1000), outcome
    except Exception as error:  # noqa: BLE001 - the server judges it
        outcome["error"] = KINDS.get(type(error), repr(error))
        outcome["status"] = error.status if isinstance(error, runtime.APIError) else 0
        outcome["mayHaveHappened"] = getattr(error, "may_have_happened", False)
        outcome["message"] = repr(vars(error)) + "".join(traceback.format_exception(error, limit=0))
    write(outcome)


def play(client, call):
    with answering(client, call) as (client, outcome):
        if not call["items"]:
            outcome["result"] = client.call(call["ref"], call["input"])
            return
        with closing(client.iter_items(call["ref"], call["input"])) as items:
            outcome["result"].extend(islice(items, call["take"] or None))


async def play_async(client, call):
    with answering(client, call) as (client, outcome):
        if not call["items"]:
            outcome["result"] = await client.call(call["ref"], call["input"])
            return
        async with aclosing(client.iter_items(call["ref"], call["input"])) as items:
            async for item in items:
                outcome["result"].append(item)
                if len(outcome["result"]) == call["take"]:
                    break


def read():
    line = json.loads(sys.stdin.readline())
    return None if line.get("end") else line


def main(kind):
    client = make_client(kind, read())
    with ThreadPoolExecutor(16) as pool:
        while call := read():
            pool.submit(play, client, call)
    if kind is runtime.Client:
        client.close()
    return client, threading.active_count() - 1


async def main_async():
    async with make_client(runtime.AsyncClient, read()) as client:
        tasks = []
        while call := await asyncio.to_thread(read):
            tasks.append(asyncio.create_task(play_async(client, call)))
        await asyncio.gather(*tasks)
    return client, len(asyncio.all_tasks()) - 1


if __name__ == "__main__":
    if sys.argv[1] == "async":  # the loop stays open, since closing it would hide what was left
        loop = asyncio.new_event_loop()
        kept, left = loop.run_until_complete(main_async())
    else:
        kept, left = main({"sync": runtime.Client, "stdlib": runtime.StdlibClient}[sys.argv[1]])
    write({"left": left})
    sys.stdin.read()
