rules:
  - id: sql-equals-null
    languages: sql
    cwe: 697
    reason: A comparison with NULL is never true, so the condition selects nothing. Use IS NULL or IS NOT NULL.
    match: '(?i)(?:!=|<>)\s*NULL\b|\b(?:WHERE|AND|OR|ON|WHEN|IF|HAVING)\s+\(*[\w."]+\s*=\s*NULL\b'
    bad:
      - SELECT id FROM users WHERE deleted_at = NULL;
      - select id from users where a = 1 and email <> null;
    good:
      - UPDATE users SET deleted_at = NULL WHERE id = 1;
      - SELECT id FROM users WHERE deleted_at IS NULL; -- not WHERE x = NULL
