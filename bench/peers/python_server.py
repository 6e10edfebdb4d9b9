"""Serves an exported first stage over spare's own API, in batches. Usage: FOLDER ADDRESS."""

import asyncio
import sys
from pathlib import Path
from typing import Any

import grpc
import uvloop
from first_stage import FirstStage
from wire import message

Request, Response = message("RecommendRequest"), message("RecommendResponse")


async def serve(model: FirstStage, address: str) -> None:
    queue: asyncio.Queue[tuple[list[int], asyncio.Future[Any]]] = asyncio.Queue()

    async def recommend(request: Any, context: Any) -> Any:
        reply = asyncio.get_running_loop().create_future()
        queue.put_nowait((model.read([event.item_id for event in request.session.events]), reply))
        return await reply

    method = grpc.unary_unary_rpc_method_handler(
        recommend,
        Request.FromString,
        Response.SerializeToString,
    )
    server = grpc.aio.server(
        handlers=[
            grpc.method_handlers_generic_handler("spare.v1.Recommender", {"Recommend": method})
        ]
    )
    server.add_insecure_port(address)
    await server.start()
    while True:
        batch = [await queue.get()]
        # Calls that have arrived take a few turns of the loop to reach the queue.
        for _ in range(4):
            await asyncio.sleep(0)
        batch += [queue.get_nowait() for _ in range(min(queue.qsize(), 63))]
        scores, places = model.recommend([session for session, _ in batch])
        for (_, reply), row, items in zip(batch, scores.tolist(), places.tolist(), strict=True):
            response = Response()
            for score, place in zip(row, items, strict=True):
                response.items.add(item_id=model.ids[place], score=score)
            if not reply.done():
                reply.set_result(response)


if __name__ == "__main__":
    uvloop.run(serve(FirstStage(Path(sys.argv[1])), sys.argv[2]))
