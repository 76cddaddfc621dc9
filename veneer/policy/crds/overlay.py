"""A NodeOverlay."""

from veneer.karpenter.labels import NODEPOOL
from veneer.policy.crds.common import QUANTITY, SHARED_KEYS, kind_with, requirements
from veneer.policy.crds.shapes import MapOf, Number, Section, Text, excludes

_AMOUNT = r"[0-9]*\.?[0-9]+"
_RESOURCES_OF_THE_TYPE = (
    *("cpu", "memory", "ephemeral-storage", "pods", "habana.ai/gaudi"),
    *(
        "aws.amazon.com/neuron",
        "aws.amazon.com/neuroncore",
        "vpc.amazonaws.com/pod-eni",
        "vpc.amazonaws.com/efa",
    ),
)


def _resource_problem(name: str) -> str:
    return "is a resource that only the instance type decides" if name in _RESOURCES_OF_THE_TYPE else ""


OVERLAY = kind_with(
    Section(
        {
            "requirements": requirements(SHARED_KEYS | {NODEPOOL}, need_values=("In", "NotIn")),
            "weight": Number(1, 10_000),
            "price": Text(r"[0-9]+(\.[0-9]+)?", 'dollars in quotes, such as "0.25"'),
            "priceAdjustment": Text(
                rf"[-+]{_AMOUNT}|\+{_AMOUNT}%|-[0-9]{{1,2}}(\.[0-9]+)?%|-100%",
                'text with a sign, such as "-20%" or "+0.05", and no lower than -100%',
            ),
            "capacity": MapOf(QUANTITY, _resource_problem),
        },
        required=("requirements",),
        rules=[excludes("price", "priceAdjustment")],
    )
)
