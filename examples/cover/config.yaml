aws: {accountId: "123456789012", region: us-west-2}
cover: {enabled: true, move: true}
