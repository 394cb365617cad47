disable: [sql-float-money, react-*]

rules:
  - id: team-no-rollback
    languages: [go]
    cwe: 404
    reason: An early return leaves the transaction open. Defer its Rollback.
    exclude: [migrations]
    match: '\b(?P<tx>\w+), err := \w+\.Begin\('
    unless:
      after: '\b{{tx}}\.Rollback\('
    bad:
      - tx, err := db.Begin()
    good:
      - |
        tx, err := db.Begin()
        defer tx.Rollback()

  - id: team-tenant-scope
    languages: [go, typescript]
    reason: A query with no tenant shows one customer another's data.
    match: '\.Query\('
    ask: Does a query on the orders table lack a condition on tenant_id?
