async def move(stream):
    async for batch in stream:
        yield batch.cuda(non_blocking=True), batch.to(asyn_=True)
