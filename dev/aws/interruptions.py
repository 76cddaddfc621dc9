"""The SQS queues that tell Karpenter of spot interruptions. Each has the name of its cluster."""

import hashlib
import json
import queue
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime

from dev.aws.answers import Asked
from dev.aws.fleets import Fate, Fleets, Instance
from veneer.karpenter.fields import Json


class Queues:
    def __init__(self, fleets: Fleets, endpoint: str) -> None:
        self._endpoint = endpoint
        self._waiting: dict[str, queue.SimpleQueue[str]] = defaultdict(queue.SimpleQueue)
        self.actions: dict[str, Callable[[Asked], Json]] = {
            "sqs:GetQueueUrl": self._url,
            "sqs:ReceiveMessage": self._receive,
            "sqs:DeleteMessage": lambda _: {},
        }
        fleets.listeners.append(self._hear)

    def _hear(self, fate: Fate, instance: Instance) -> None:
        if fate == "warned":
            warning = {
                "version": "0",
                "source": "aws.ec2",
                "detail-type": "EC2 Spot Instance Interruption Warning",
                "time": datetime.now(UTC).isoformat(),
                "detail": {"instance-id": instance.id, "instance-action": "terminate"},
            }
            self._waiting[instance.cluster].put(json.dumps(warning))

    def _url(self, asked: Asked) -> Json:
        return {"QueueUrl": f"{self._endpoint}/{asked.account.number}/{asked.request['QueueName']}"}

    def _receive(self, asked: Asked) -> Json:
        waiting = self._waiting[asked.request["QueueUrl"].rpartition("/")[2]]
        try:
            body = waiting.get(timeout=asked.request["WaitTimeSeconds"])
        except queue.Empty:
            return {}
        digest = hashlib.md5(body.encode(), usedforsecurity=False).hexdigest()
        return {
            "Messages": [{"MessageId": digest, "ReceiptHandle": digest, "Body": body, "MD5OfBody": digest}]
        }
