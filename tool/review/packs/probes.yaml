# A probe's match only decides whether a file is worth the question.
rules:
  - id: probe-missing-ownership
    languages: [go, javascript, python]
    cwe: 639
    skip_tests: true
    match: '\b(?:PathValue|FormValue|URLParam|URL\.Query|c\.Param|req\.(?:params|query|body)|searchParams|request\.(?:args|form|json|GET|POST))\b|@\w+\.(?:route|get|put|post|patch|delete)\('
    ask: Does a request handler read, change or delete a user's record by an id taken from the request, without checking that the record belongs to the caller, although the caller's identity is at hand?
    reason: Any signed-in user can reach another's record by changing the id. Scope the query to the caller.

  - id: probe-untrusted-path
    languages: [go, javascript, python]
    cwe: 22
    skip_tests: true
    match: '\b(?:filepath\.Join|path\.(?:join|resolve)|ServeFile|sendFile|send_file)\('
    ask: Does a name from a network request or from an archive's entry become part of a file path, with nothing to stop ".." from leaving the intended directory?
    reason: A name with ".." in it reads or overwrites any file. Open it through a root that confines it, or refuse names that are not local.

  - id: probe-lost-update
    languages: [go, javascript, python]
    cwe: 362
    skip_tests: true
    match: '(?i)\b\w*(?:balance|stock|quantity|credits|quota|seats|inventory)\b'
    ask: Is a stored amount, such as a balance or a stock count, read, checked or changed in the program, and then written back, with no transaction, lock or conditional update to stop two requests from doing so at once?
    reason: Two requests at once both pass the check, and one's write is lost. Change the amount in a single conditional statement.

  - id: probe-fail-open
    languages: [go, javascript, python]
    cwe: 636
    skip_tests: true
    match: '(?i)\b\w*(?:authori[sz]|authenticat|permission|verify)\w*\('
    ask: When an authentication, permission or signature check fails with an error, or its secret is not configured, does the code go on as if the check had passed?
    reason: An outage or a missing setting switches the check off. Refuse when it cannot be made.

  - id: probe-unsafe-retry
    languages: [go, javascript, python]
    cwe: 837
    skip_tests: true
    match: '(?i)\b\w*(?:retry|retries|attempt)'
    ask: Is an operation that must happen only once, such as a charge, a message or an insert, retried after a timeout or an unknown outcome, with no idempotency key or check for the earlier attempt?
    reason: The first attempt may have succeeded, so the retry does it twice. Send the same idempotency key with each.

  - id: probe-false-success
    languages: [go, javascript, python]
    cwe: 390
    skip_tests: true
    match: '\b(?:catch|except)\b|\berr != nil\b'
    ask: After a write, payment or request fails, does the code tell its caller or the user that it succeeded, or return made-up data in place of the result, with no comment to say that this is meant?
    reason: The failure is hidden from the only party who could act on it. Return the error.
