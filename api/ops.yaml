openapi: 3.0.3
info:
  title: Ops API
  version: "1"
  description: >-
    What orderctl calls. A viewer may only GET. Answers may gain fields.
    Each action is an operation, which runs in ops to its end, and whose id is in the header Operation-Id.
    With dry_run it is only a preview. Send that id as preview, with a reason, to confirm it; sending it again gives the same result.
    The answer comes when the operation ends, unless the request has the header "Prefer: respond-async".
servers: [{url: "http://127.0.0.1:8083"}]
security: [{login: []}]
paths:
  /api/status:
    get:
      operationId: status
      summary: Report backlogs, queue depths and dead letters.
      responses:
        "200": {description: The status., content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/trace:
    get:
      operationId: trace
      summary: Follow a message, an aggregate or a correlation id.
      parameters: [{name: id, in: query, required: true, schema: {type: string}}]
      responses:
        "200": {description: The journeys., content: {application/json: {schema: {$ref: "#/components/schemas/Trace"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/dead-letters:
    get:
      operationId: listDeadLetters
      summary: List the parking lot, newest first.
      parameters: [{name: group, in: query, allowEmptyValue: true, schema: {type: string}}, {name: search, in: query, allowEmptyValue: true, schema: {type: string}}, {name: state, in: query, allowEmptyValue: true, schema: {type: string, enum: [parked, replayed, discarded, all]}}, {name: queue, in: query, allowEmptyValue: true, schema: {type: string}}, {name: cause, in: query, allowEmptyValue: true, schema: {type: string}}, {name: type, in: query, allowEmptyValue: true, schema: {type: string}}, {name: error, in: query, allowEmptyValue: true, schema: {type: string}}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/LetterPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/dead-letters/{id}:
    get:
      operationId: showDeadLetter
      summary: Read one with personal data masked.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The letter., content: {application/json: {schema: {$ref: "#/components/schemas/LetterDetail"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/dead-letters/{id}/reveal:
    post:
      operationId: revealDeadLetter
      summary: Read one whole.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Why"}}}}
      responses:
        "200": {description: The letter., content: {application/json: {schema: {$ref: "#/components/schemas/LetterDetail"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/dead-letters/replay:
    post:
      operationId: replay
      summary: Send letters back to the queue they died in.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Selection"}}}}
      responses:
        "200": {description: What happened to each., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/dead-letters/discard:
    post:
      operationId: discard
      summary: Give letters up.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Selection"}}}}
      responses:
        "200": {description: What happened to each., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/reconcile:
    post:
      operationId: reconcile
      summary: Find and mend gaps now.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Reconcile"}}}}
      responses:
        "200": {description: The report., content: {application/json: {schema: {$ref: "#/components/schemas/Reconciled"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/resend:
    post:
      operationId: resend
      summary: Send retained events to one queue.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Resend"}}}}
      responses:
        "200": {description: The counts., content: {application/json: {schema: {$ref: "#/components/schemas/Resent"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/stuck:
    get:
      operationId: listStuck
      summary: List parked outbox rows and jobs. The default limit here is 200.
      parameters:
        - {name: service, in: query, allowEmptyValue: true, schema: {type: string}}
        - {name: kind, in: query, allowEmptyValue: true, schema: {type: string}}
        - {name: error, in: query, allowEmptyValue: true, schema: {type: string}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/StuckList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/stuck/retry:
    post:
      operationId: retryAllStuck
      summary: Give them another go, by ids, by filter or all.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/StuckSelection"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/stuck/discard:
    post:
      operationId: discardStuck
      summary: Give them up for good.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/StuckSelection"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/held:
    get:
      operationId: listHeld
      summary: List the aggregates whose events ordered subscribers hold.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/HeldList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/held/skip:
    post:
      operationId: skipGap
      summary: Give up on the events that an aggregate waits for.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Skip"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {anyOf: [{$ref: "#/components/schemas/Held"}, {$ref: "#/components/schemas/Operation"}]}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/stuck/{id}/retry:
    post:
      operationId: retryStuck
      summary: Give one another go.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Why"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/unclaimed:
    get:
      operationId: listUnclaimed
      summary: List the queues and bindings that no running service claims.
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/UnclaimedList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/unclaimed/remove:
    post:
      operationId: removeUnclaimed
      summary: Remove what is unclaimed of one queue.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Remove"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Unclaimed"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/erase:
    post:
      operationId: erase
      summary: Remove one person's data from every service.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Erase"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Erased"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/audit:
    get:
      operationId: audit
      summary: Read the audit log, newest first. from and to are each a date in UTC, or a time.
      parameters: [{name: from, in: query, allowEmptyValue: true, schema: {type: string}}, {name: to, in: query, allowEmptyValue: true, schema: {type: string}}, {name: action, in: query, allowEmptyValue: true, schema: {type: string}}, {name: queue, in: query, allowEmptyValue: true, schema: {type: string}}, {name: search, in: query, allowEmptyValue: true, schema: {type: string}}, {name: actor, in: query, allowEmptyValue: true, schema: {type: string}}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/AuditEntryPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/tail:
    get:
      operationId: tail
      summary: Stream events as they are published, at most once.
      responses:
        "200": {description: One event a line., content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/dead-letter-groups:
    get:
      operationId: listGroups
      summary: Count the parked letters by cause, largest group first.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/GroupList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/restores:
    get:
      operationId: listRestores
      summary: List the databases that have gone back in time and are not mended yet.
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/RestoreList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/restores/refill:
    post:
      operationId: refill
      summary: Agree to send a restored subscriber what it has forgotten.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Reconciled"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/restores/dismiss:
    post:
      operationId: dismiss
      summary: Close a restore, and give up the events that wait for a refill.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Restore"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows:
    get:
      operationId: listWorkflows
      summary: List workflows by kind and id.
      parameters: [{name: kind, in: query, allowEmptyValue: true, schema: {type: string}}, {name: state, in: query, allowEmptyValue: true, schema: {type: string}}, {name: review, in: query, allowEmptyValue: true, schema: {type: boolean}}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/show:
    get:
      operationId: showWorkflow
      summary: Read a workflow's history and what it waits for.
      parameters: [{name: kind, in: query, allowEmptyValue: true, schema: {type: string}}, {name: id, in: query, allowEmptyValue: true, schema: {type: string}}]
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowDetail"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/act:
    post:
      operationId: actOnWorkflow
      summary: Take an action that a review offers.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowAct"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/attention:
    get:
      operationId: attention
      summary: List all that needs a person, worst first.
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Attention"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/operations:
    get:
      operationId: listOperations
      summary: List the running and the latest operations, without their items.
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/OperationList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/operations/{id}:
    get:
      operationId: showOperation
      summary: Read an operation as it stands.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs:
    get:
      operationId: listJobs
      summary: List the jobs that have not ended. Write a header as name=value.
      parameters: [{name: service, in: query, allowEmptyValue: true, schema: {type: string}}, {name: kind, in: query, allowEmptyValue: true, schema: {type: string}}, {name: state, in: query, allowEmptyValue: true, schema: {type: string}}, {name: destination, in: query, allowEmptyValue: true, schema: {type: string}}, {name: key, in: query, allowEmptyValue: true, schema: {type: string}}, {name: header, in: query, allowEmptyValue: true, schema: {type: string}}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/JobList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/schedules:
    get:
      operationId: listSchedules
      summary: List the schedules.
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/ScheduleList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs/run-now:
    post:
      operationId: runJobsNow
      summary: Make jobs due.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobSelection"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs/cancel:
    post:
      operationId: cancelJobs
      summary: End jobs that are not running.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobSelection"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs/abort:
    post:
      operationId: abortJobs
      summary: Stop running jobs, and park them.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobSelection"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs/pause:
    post:
      operationId: pauseJobs
      summary: Keep a kind's jobs from starting.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/KindSelection"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs/resume:
    post:
      operationId: resumeJobs
      summary: End a pause.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/KindSelection"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    login: {type: http, scheme: basic, description: An entry of OPS_USERS.}
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    cursor: {name: cursor, in: query, allowEmptyValue: true, description: The next_cursor of the page before., schema: {type: string}}
  responses:
    Started:
      description: The operation as it stands, for a caller that prefers to follow it.
      content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}
    Problem:
      description: A refusal that names its cause. 503 means that the database is unavailable.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Status:
      description: A figure that could not be measured is null.
      type: object
      required: [producers, queues, dlq, dead_letters, unreachable]
      properties:
        at: {type: string, format: date-time}
        down: {type: array, items: {$ref: "#/components/schemas/DownProducer"}}
        restores: {type: array, items: {$ref: "#/components/schemas/Restore"}}
        producers: {type: array, items: {$ref: "#/components/schemas/Producer"}}
        queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}
        jobs: {type: array, items: {$ref: "#/components/schemas/Jobs"}}
        unclaimed: {type: array, items: {$ref: "#/components/schemas/Unclaimed"}}
        dlq: {type: integer, format: int64, nullable: true}
        dead_letters: {type: object, additionalProperties: {type: integer}}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
        replicas:
          type: array
          items:
            type: object
            required: [service, url]
            properties: {service: {type: string}, url: {type: string}, problem: {type: string}}
    Erase:
      type: object
      properties:
        email: {type: string}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    Erased:
      description: The erasure is finished only if unreachable is empty.
      type: object
      required: [dry_run, aggregate_ids, items, unreachable]
      properties:
        dry_run: {type: boolean}
        aggregate_ids: {type: array, items: {type: string}}
        items:
          type: array
          items:
            type: object
            required: [service, what, rows]
            properties: {service: {type: string}, what: {type: string}, rows: {type: integer, format: int64}}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
    Producer:
      type: object
      required: [service, exchange, pending, parked, oldest_pending_seconds, head, published_per_second]
      properties:
        pruned_through: {type: integer, format: int64}
        retention_seconds: {type: number}
        offers_state: {type: boolean}
        service: {type: string}
        exchange: {type: string}
        pending: {type: integer, format: int64}
        parked: {type: integer, format: int64}
        oldest_pending_seconds: {type: number}
        head: {type: integer, format: int64}
        published_per_second: {type: number}
        problem: {type: string}
        sends_to: {type: array, items: {type: string}}
    Queue:
      type: object
      required: [queue, service, exchange, patterns, ready, max_length, retrying, consumers, handled_per_second]
      properties:
        queue: {type: string}
        service: {type: string}
        exchange: {type: string}
        patterns: {type: array, items: {type: string}}
        ready: {type: integer, format: int64, nullable: true}
        max_length: {type: integer, format: int64}
        retrying: {type: integer, format: int64, nullable: true}
        held: {type: integer, format: int64, nullable: true}
        bindings: {type: array, items: {$ref: "#/components/schemas/Binding"}}
        consumers: {type: integer, format: int64, nullable: true}
        handled_per_second: {type: number, nullable: true}
        unknown: {type: object, description: Why each figure that is null is., additionalProperties: {type: string}}
        behind: {type: string, format: date-time}
    Unreachable:
      type: object
      required: [service, error]
      properties:
        service: {type: string}
        error: {type: string}
        since: {type: string, format: date-time}
    Trace:
      type: object
      required: [messages, unreachable, truncated]
      properties:
        at: {type: string, format: date-time}
        messages: {type: array, items: {$ref: "#/components/schemas/Journey"}}
        jobs: {type: array, items: {$ref: "#/components/schemas/Journey"}}
        workflows: {type: array, items: {$ref: "#/components/schemas/Journey"}}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
        truncated: {type: boolean}
        verdict: {$ref: "#/components/schemas/Verdict"}
        actions: {type: array, items: {$ref: "#/components/schemas/Journey"}}
    Journey:
      type: object
      required: [message_id, type, aggregate_id, correlation_id, steps, verdicts]
      properties:
        message_id: {type: string}
        type: {type: string}
        aggregate_id: {type: string}
        correlation_id: {type: string}
        causation_id: {type: string}
        job: {type: boolean, description: "This is a job: message_id is its id, and type its kind."}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        verdicts: {type: array, items: {$ref: "#/components/schemas/Verdict"}}
        routine: {type: boolean}
        workflow: {type: string}
    Step:
      type: object
      required: [at, service, text]
      properties:
        letter_id: {type: string}
        audit_id: {type: string}
        at: {type: string, format: date-time}
        service: {type: string}
        text: {type: string}
    Verdict:
      type: object
      required: [subscriber, queue, state, text]
      properties:
        subscriber: {type: string}
        queue: {type: string}
        state: {type: string, enum: [never_published, unroutable, waiting, retrying, dead_lettered, handled, duplicate_ignored, discarded, not_subscribed, unknown,
          held, passed_over, running, paused, parked, done, cancelled, skipped, timed, finished]}
        text: {type: string}
    Letter:
      type: object
      required: [id, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at, state, arrivals, parked_at, size]
      properties:
        id: {type: string}
        message_id: {type: string}
        type: {type: string}
        aggregate_id: {type: string}
        correlation_id: {type: string}
        queue: {type: string}
        reason: {type: string, enum: [failed, unreadable, overflowed, expired, unroutable]}
        error: {type: string}
        attempts: {type: integer, format: int64}
        written_at: {type: string, format: date-time}
        state: {type: string, enum: [parked, replayed, discarded]}
        arrivals: {type: integer, format: int64}
        parked_at: {type: string, format: date-time}
        resolved_at: {type: string, format: date-time}
        resolved_by: {type: string}
        resolved_why: {type: string}
        size: {type: integer, format: int64}
    LetterPage:
      type: object
      required: [items, next_cursor]
      properties:
        total: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Letter"}}
        next_cursor: {type: string, nullable: true}
    LetterDetail:
      type: object
      required: [id, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at, state, arrivals, parked_at, size, headers, body, revealed]
      properties:
        history: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        id: {type: string}
        message_id: {type: string}
        type: {type: string}
        aggregate_id: {type: string}
        correlation_id: {type: string}
        queue: {type: string}
        reason: {type: string, enum: [failed, unreadable, overflowed, expired, unroutable]}
        error: {type: string}
        attempts: {type: integer, format: int64}
        written_at: {type: string, format: date-time}
        state: {type: string, enum: [parked, replayed, discarded]}
        arrivals: {type: integer, format: int64}
        parked_at: {type: string, format: date-time}
        resolved_at: {type: string, format: date-time}
        resolved_by: {type: string}
        resolved_why: {type: string}
        size: {type: integer, format: int64}
        headers: {type: object, additionalProperties: {type: string}}
        body: {type: string}
        revealed: {type: boolean}
        body_base64: {type: string}
        parkings: {type: array, items: {$ref: "#/components/schemas/Parking"}}
    Why:
      type: object
      properties:
        reason: {type: string}
    Selection:
      description: Give ids, or else filters or all, or else a dry run's preview, which stands for exactly what that showed. Its up_to only leaves out letters that arrived after it.
      type: object
      properties:
        group: {type: string}
        search: {type: string}
        preview: {type: string}
        ids: {type: array, items: {type: string}}
        queue: {type: string}
        cause: {type: string}
        type: {type: string}
        error: {type: string}
        all: {type: boolean}
        up_to: {type: string}
        dry_run: {type: boolean}
        force: {type: boolean}
        reason: {type: string}
    Reconcile:
      type: object
      properties:
        grace: {type: string}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    Reconciled:
      type: object
      required: [dry_run, checked, gaps, resent, skipped]
      properties:
        complete: {type: boolean, description: Everything was looked at.}
        failed: {type: boolean}
        restores: {type: array, items: {$ref: "#/components/schemas/Restore"}}
        dry_run: {type: boolean}
        checked: {type: integer, format: int64}
        gaps: {type: integer, format: int64}
        resent: {type: integer, format: int64}
        skipped: {type: array, items: {type: string}}
    Resend:
      type: object
      properties:
        queue: {type: string}
        aggregate_id: {type: string}
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        state: {type: boolean}
        all: {type: boolean}
        patterns: {type: array, items: {type: string}}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    Resent:
      type: object
      required: [dry_run, sent, too_old]
      properties:
        dry_run: {type: boolean}
        sent: {type: integer, format: int64}
        too_old: {type: integer, format: int64}
        unfiltered: {type: boolean}
    StuckList:
      type: object
      required: [items, next_cursor, truncated, unreachable]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Stuck"}}
        next_cursor: {type: string, nullable: true}
        truncated: {type: boolean}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
        total: {type: integer, format: int64}
    Stuck:
      type: object
      required: [kind, service, id, aggregate_id, attempts, error, unknown]
      properties:
        kind: {type: string}
        service: {type: string}
        id: {type: string}
        aggregate_id: {type: string}
        attempts: {type: integer, format: int64}
        error: {type: string}
        unknown: {type: boolean}
    StuckSelection:
      type: object
      properties:
        ids: {type: array, items: {type: string}}
        service: {type: string}
        kind: {type: string}
        error: {type: string}
        all: {type: boolean}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    Jobs:
      type: object
      required: [service, kinds, pauses]
      properties:
        service: {type: string}
        kinds: {type: array, items: {$ref: "#/components/schemas/JobKind"}}
        pauses: {type: array, items: {$ref: "#/components/schemas/Pause"}}
        unknown: {type: string}
        schedules: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
    JobKind:
      type: object
      required: [kind, known, due, retrying, paused, parked, unknown, oldest_due_seconds]
      properties:
        kind: {type: string}
        known: {type: boolean}
        due: {type: integer, format: int64}
        retrying: {type: integer, format: int64}
        paused: {type: integer, format: int64}
        parked: {type: integer, format: int64}
        unknown: {type: integer, format: int64}
        oldest_due_seconds: {type: number}
        queued: {type: integer, format: int64}
        failing: {$ref: "#/components/schemas/Trouble"}
        stuck: {$ref: "#/components/schemas/Trouble"}
    Pause:
      description: A destination that is down, or else what an operator has paused, which has a kind.
      type: object
      required: [destination, reason, since]
      properties:
        destination: {type: string}
        reason: {type: string}
        since: {type: string, format: date-time}
        kind: {type: string}
        by: {type: string}
        jobs: {type: integer, format: int64}
    Held:
      type: object
      required: [service, queue, aggregate_id, waits_for, first_held, events, since]
      properties:
        service: {type: string}
        queue: {type: string}
        aggregate_id: {type: string}
        waits_for: {type: integer, format: int64}
        first_held: {type: integer, format: int64}
        events: {type: integer, format: int64}
        since: {type: string, format: date-time}
    HeldList:
      type: object
      required: [items, next_cursor, unreachable]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Held"}}
        next_cursor: {type: string, nullable: true}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
        events: {type: integer, format: int64}
    Skip:
      type: object
      properties:
        queue: {type: string}
        aggregate_id: {type: string}
        gaps: {type: array, items: {type: string}}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    AuditEntry:
      type: object
      required: [id, at, actor, action, queue, message_ids, reason]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        actor: {type: string}
        action:
          type: string
          description: >-
            replay, discard, reveal, resend, resend states, retry, return, reconcile, abandon, skip, remove, settle, restored, forgotten,
            refill, dismiss, erase, act, pause, resume, run-now, cancel, abort, or a service's own. One that could not be taken after
            all is followed by an entry whose action ends in " failed".
        queue: {type: string}
        message_ids: {type: array, items: {type: string}}
        reason: {type: string}
    AuditEntryPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        next_cursor: {type: string, nullable: true}
    Event:
      type: object
      required: [at, type, message_id, aggregate_id, correlation_id]
      properties:
        at: {type: string, format: date-time}
        type: {type: string}
        message_id: {type: string}
        aggregate_id: {type: string}
        correlation_id: {type: string}
    Problem:
      description: An RFC 9457 problem detail.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
    Binding:
      type: object
      required: [exchange, pattern]
      properties:
        exchange: {type: string}
        pattern: {type: string}
    Unclaimed:
      type: object
      required: [queue, whole, bindings, ready, consumers]
      properties:
        queue: {type: string}
        whole: {type: boolean}
        bindings: {type: array, items: {$ref: "#/components/schemas/Binding"}}
        ready: {type: integer, format: int64, nullable: true}
        consumers: {type: integer, format: int64, nullable: true}
    UnclaimedList:
      type: object
      required: [items, unreachable]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Unclaimed"}}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
    Remove:
      type: object
      properties:
        queue: {type: string}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    DownProducer:
      type: object
      required: [service, exchange]
      properties:
        service: {type: string}
        exchange: {type: string}
    Group:
      type: object
      required: [id, queue, reason, error, count, oldest]
      properties:
        id: {type: string}
        queue: {type: string}
        reason: {type: string}
        error: {type: string}
        count: {type: integer, format: int64}
        oldest: {type: string, format: date-time}
    GroupList:
      type: object
      required: [items, next_cursor, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Group"}}
        next_cursor: {type: string, nullable: true}
        total: {type: integer, format: int64}
    Restore:
      type: object
      required: [service, noticed_at, went_back_to, checked, missing, asks_first, forgotten, forgotten_total]
      properties:
        service: {type: string}
        noticed_at: {type: string, format: date-time}
        went_back_to: {type: string, format: date-time}
        checked: {type: boolean}
        missing: {type: integer, format: int64}
        asks_first: {type: boolean}
        beyond_outbox: {type: boolean, description: "It may also lack events that have been pruned, which missing cannot count."}
        forgotten: {type: array, items: {type: string}}
        forgotten_total: {type: integer, format: int64}
    RestoreList:
      type: object
      required: [items, unreachable]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Restore"}}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
    Decision:
      type: object
      properties:
        service: {type: string}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    Workflow:
      type: object
      required: [kind, id, state, updated_at]
      properties: &workflow
        service: {type: string}
        kind: {type: string}
        id: {type: string}
        state: {type: string, description: Empty until the workflow starts.}
        review: {type: string, description: Why it waits for a person.}
        updated_at: {type: string, format: date-time}
    WorkflowDetail:
      type: object
      required: [kind, id, state, updated_at, finished, waits_for, calls, timers, actions, history]
      properties:
        <<: *workflow
        finished: {type: boolean}
        waits_for: {type: array, items: {type: string}}
        calls: {type: array, items: {type: string}}
        timers: {type: array, items: {type: object, properties: {name: {type: string}, due: {type: string, format: date-time}}}}
        actions:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              fields: {type: array, items: {type: object, properties: {name: {type: string}, type: {type: string, enum: [text, number, boolean]}, required: {type: boolean}}}}
        history: {type: array, items: {type: object, properties: {at: {type: string, format: date-time}, message_id: {type: string}, state: {type: string}, what: {type: string}}}}
        headline: {type: string}
        states: {type: array, items: {type: string}}
        moves: {type: array, items: {$ref: "#/components/schemas/WorkflowMove"}}
    WorkflowAct:
      type: object
      properties:
        kind: {type: string}
        id: {type: string}
        action: {type: string}
        fields: {type: object, additionalProperties: {type: string}}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    WorkflowList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Workflow"}}
        next_cursor: {type: string, nullable: true}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
    Trouble:
      description: Some jobs of one kind, with the last error of the oldest.
      type: object
      required: [jobs, since, error]
      properties:
        jobs: {type: integer, format: int64}
        since: {type: string, format: date-time}
        error: {type: string}
    WorkflowMove:
      type: object
      required: [from, to, messages]
      properties:
        from: {type: string}
        to: {type: string}
        messages: {type: array, items: {type: string}}
    Schedule:
      type: object
      required: [name, spec, next_due, late_seconds, removed, waiting]
      properties:
        name: {type: string}
        spec: {type: string}
        next_due: {type: string, format: date-time}
        late_seconds: {type: number}
        removed: {type: boolean}
        waiting: {type: integer, format: int64}
        last_job: {type: string}
        last_state: {type: string}
        service: {type: string}
    Parking:
      type: object
      required: [at, reason, error, attempts]
      properties:
        at: {type: string, format: date-time}
        reason: {type: string}
        error: {type: string}
        attempts: {type: integer, format: int64}
    Attention:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Concern"}}
    Concern:
      type: object
      required: [kind, count, what, advice, link]
      properties:
        kind: {type: string}
        count: {type: integer, format: int64}
        what: {type: string}
        advice: {type: string}
        link: {type: string}
        service: {type: string}
        since: {type: string, format: date-time}
    Operation:
      description: Its state is preview, running or done. Its items are the first 200, and up to as many more that were not done.
      type: object
      required: [operation, action, actor, at, state, dry_run, total, counts, items, up_to, unreachable]
      properties:
        operation: {type: string}
        action: {type: string}
        actor: {type: string}
        at: {type: string, format: date-time}
        state: {type: string}
        dry_run: {type: boolean}
        total: {type: integer, format: int64}
        counts: {type: object, additionalProperties: {type: integer}}
        items: {type: array, items: {$ref: "#/components/schemas/Item"}}
        up_to: {type: string}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
        reason: {type: string}
        preview: {type: string}
        said: {type: array, items: {type: string}}
        result: {type: object}
        problem: {$ref: "#/components/schemas/Stop"}
    Stop:
      description: Why an operation stopped short.
      type: object
      required: [status, detail]
      properties:
        status: {type: integer, format: int64}
        detail: {type: string}
    Item:
      type: object
      required: [id, aggregate_id, message_id, queue, service, kind, attempts, unknown, outcome]
      properties:
        id: {type: string}
        aggregate_id: {type: string}
        message_id: {type: string}
        queue: {type: string}
        service: {type: string}
        kind: {type: string}
        attempts: {type: integer, format: int64}
        unknown: {type: boolean}
        outcome: {type: string}
        destination: {type: string}
        state: {type: string}
        error: {type: string}
        note: {type: string}
    OperationList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Operation"}}
        next_cursor: {type: string, nullable: true}
    JobSelection:
      type: object
      properties:
        ids: {type: array, items: {type: string}}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    KindSelection:
      type: object
      properties:
        kind: {type: string}
        destination: {type: string}
        service: {type: string}
        dry_run: {type: boolean}
        preview: {type: string}
        force: {type: boolean}
        reason: {type: string}
    Job:
      description: Its state is waiting, timed, running, retrying, paused or parked.
      type: object
      required: [id, service, kind, destination, state, attempts, error, due_at]
      properties:
        id: {type: string}
        service: {type: string}
        kind: {type: string}
        destination: {type: string}
        state: {type: string}
        attempts: {type: integer, format: int64}
        error: {type: string}
        due_at: {type: string, format: date-time}
        unknown: {type: boolean}
        orphaned: {type: boolean}
        put_off: {type: boolean}
        aggregate_id: {type: string}
        correlation_id: {type: string}
        causation_id: {type: string}
        created_at: {type: string, format: date-time}
        first_due_at: {type: string, format: date-time}
        ended_at: {type: string, format: date-time}
    JobList:
      type: object
      required: [items, next_cursor, total, unreachable]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next_cursor: {type: string, nullable: true}
        total: {type: integer, format: int64}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
    ScheduleList:
      type: object
      required: [items, unreachable]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
        unreachable: {type: array, items: {$ref: "#/components/schemas/Unreachable"}}
