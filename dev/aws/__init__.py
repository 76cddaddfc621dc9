"""A stand-in for the parts of AWS that the `aws` source reads. It follows botocore's models and AWS's guides.

with StandIn() as aws:
    aws.account().plan(400).run(10, "m5.large")
    subprocess.run(["veneer", "savings"], env=os.environ | aws.environment)
"""

from dev.aws.server import StandIn

__all__ = ["StandIn"]
