"""How much of the Savings Plans was idle over time, from Prometheus."""

import math
from collections import defaultdict

from veneer.clients.prometheus import PrometheusClient
from veneer.config import Config
from veneer.savings.accounting.idle import History
from veneer.sources.lumina.series import REMAINING

_POINTS = 60


def idle(config: Config, seconds: float, now: float) -> History:
    prometheus, step = PrometheusClient(config), math.ceil(seconds / _POINTS)
    means = f"avg_over_time({REMAINING}{prometheus.selector()}[{step}s])"
    # Each plan once, however many replicas export it. One that is overdrawn has nothing idle.
    by_type = f"sum by (type) (clamp_min(min by (savings_plan_arn, type) ({means}), 0))"
    # A subquery's steps are multiples of its step, so ask as of the next one to see the newest samples.
    answer = prometheus.query(
        f"({by_type})[{step * _POINTS * 1000 - 1}ms:{step}s]", math.ceil(now / step) * step
    )
    points: dict[float, float] = defaultdict(float)
    for series in answer:
        if series.labels.get("type") in ("compute", "ec2_instance"):
            for end, dollars in series.samples:
                if math.isfinite(dollars):
                    points[end - step] += dollars
    return History(step, dict(points))
