# One entry for each queue.
queues = {}
