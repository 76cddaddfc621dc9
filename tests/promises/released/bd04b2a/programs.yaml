# Recorded from bd04b2a by tests/promises/record.py.
reserved_instances_by_keyword:
  spare:
    m5.xlarge Reserved Instances:
    - true
  all in use:
    m5.xlarge Reserved Instances:
    - false
  in two zones:
    m5.xlarge Reserved Instances:
    - true
    - us-west-2a
    - us-west-2b
  full in one zone:
    m5.xlarge Reserved Instances:
    - true
    - us-west-2b
  of two sizes:
    m5.large Reserved Instances:
    - true
    - us-west-2b
    m5.xlarge Reserved Instances:
    - true
  uncounted:
    m5.xlarge Reserved Instances:
    - false
usage_by_position:
- m5 EC2 Instance Savings Plans:
  - true
  r5.large Reserved Instances:
  - true
  - us-west-2a
- m5 EC2 Instance Savings Plans:
  - false
  r5.large Reserved Instances:
  - false
launches_use_a_plan_up_and_terminations_free_it:
  a few:
  - 4.5
  - true
  enough:
  - 0.0
  - false
  already counted:
  - 5.0
  - true
  terminated:
  - 4.0
  - true
launches_take_reserved_instances:
- - 1.0
  - true
- - 0.0
  - false
what_was_put_in_can_be_read_replaced_and_copied:
  read:
  - - true
    - 2
    - m5.xlarge:
        us-west-2a: 1
  - - true
    - 2
    - m5.xlarge:
        us-west-2a: 1
  - - true
    - 2
    - m5.xlarge:
        us-west-2a: 1
  - - true
    - 2
    - m5.xlarge:
        us-west-2a: 1
  alone: 75.0
  replaced:
    m5.xlarge Reserved Instances:
    - false
  freed:
    m5.xlarge Reserved Instances:
    - true
    - us-west-2a
    - us-west-2b
  changes:
  - - 1799999990
    - 1
    - m5.xlarge
    - us-west-2a
  nodes: 1
  since:
  - 1
  - 0
a_scrape_is_read_and_amended:
- true
- {}
- true
- m5.large Reserved Instances:
  - true
  - us-west-2a
a_ledger_is_told_of_each_claim:
  changes:
  - - 1799999900
    - 1
    - m5.xlarge
    - us-west-2a
  - - 1799999900
    - 1
    - m5.xlarge
    - us-west-2a
  - - 1799999995
    - -1
    - m5.xlarge
    - us-west-2a
  nodes:
  - - us-west-2a
    - ''
    - 1
  - - us-west-2a
    - m5
    - 1
  since:
  - - 1799999995
    - -1
    - m5.xlarge
    - us-west-2a
a_memory_and_a_decision_are_built:
  planned:
  - true
  - ''
  - true
  own:
  - us-west-2b
  - us-west-2a
