"""Several plans that are reviewed as one commit."""

from .dependencies import fanned
from .model import Input, Json, block, entry, plan, shape


def queue(index: int) -> Json:
    arn = f"arn:aws:sqs:eu-west-1:123456789012:queue-{index}"
    return {"arn": arn, "name": f"queue-{index}"}


def owner(indexes: range) -> Json:
    return plan(
        [entry(f"aws_sqs_queue.all[{it}]", ["delete"], queue(it), None) for it in indexes], []
    )


def user(indexes: range) -> Json:
    name = "aws_lambda_event_source_mapping.all"
    values = {index: {"event_source_arn": queue(index)["arn"]} for index in indexes}
    changes = [entry(f"{name}[{index}]", ["no-op"], it, it) for index, it in values.items()]
    return plan(changes, [block(name)])


def taker(indexes: range) -> Json:
    name = "aws_sqs_queue.taken"
    changes = [entry(f"{name}[{it}]", ["create"], None, {"name": f"queue-{it}"}) for it in indexes]
    return plan(changes, [block(name, name=[])])


@shape(2_000)
def used_objects(size: int) -> Input:
    """One workspace deletes many objects that another uses."""
    return Input({"queues": owner(range(size)), "app": user(range(size))}, 1, size)


@shape(100)
def many_users(size: int) -> Input:
    """Many workspaces use the few objects that one deletes."""
    users = {f"app-{index}": user(range(10)) for index in range(size)}
    return Input({"queues": owner(range(10))} | users, 1, 10)


@shape(100)
def many_relocations(size: int) -> Input:
    """Many workspaces each hand some objects to another."""
    plans: dict[str, Json] = {}
    for index in range(size):
        own = range(10 * index, 10 * index + 10)
        plans |= {f"from-{index}": owner(own), f"to-{index}": taker(own)}
    return Input(plans, size)


@shape(1_000)
def new_modules(size: int) -> Input:
    """A new workspace's modules read one another, beside a workspace that deletes."""
    document = fanned(size, False)
    for change in (it["change"] for it in document["resource_changes"]):
        change |= {"actions": ["create"], "before": None, "replace_paths": []}
    return Input({"new": document, "queues": owner(range(1))}, 1)


@shape(1_000)
def own_data_sources(size: int) -> Input:
    """Each instance of a block reads its own instance of a data source, of a deleted object."""
    name, read = "aws_sqs_queue_policy.all", "data.aws_sqs_queue.all"
    changes = [entry(f"{name}[{index}]", ["no-op"], {}, {}) for index in range(size)]
    results = [{"address": f"{read}[{index}]", "values": queue(index)} for index in range(size)]
    document = plan(changes, [block(read), block(name, queue_url=[read, "count.index"])])
    document["prior_state"] = {"values": {"root_module": {"resources": results}}}
    return Input({"queues": owner(range(size)), "app": document}, 1, size)
