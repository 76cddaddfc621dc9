config:
  commitments:
    source: aws
  cover:
    enabled: true
    move: true
