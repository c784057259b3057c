openapi: 3.0.3
info:
  title: Admin API
  version: "1"
  description: Served on each service's admin port. Only a publisher has the outbox routes, and only notification the email routes.
servers: [{url: "http://127.0.0.1:9080"}]
security: [{token: []}]
paths:
  /healthz:
    get:
      operationId: health
      summary: Say that the process is up.
      security: []
      responses:
        "200": {description: It is., content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /readyz:
    get:
      operationId: ready
      summary: Say whether it can work, or which dependency is at fault.
      security: []
      responses:
        "200": {description: Ready., content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        "503": {description: Not ready., content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
  /servingz:
    get:
      operationId: serving
      summary: Say whether the public routes can work. Unlike /readyz, this does not need the broker.
      security: []
      responses:
        "200": {description: Serving., content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        "503": {description: Not serving., content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
  /metrics:
    get:
      operationId: metrics
      summary: Serve Prometheus metrics.
      security: []
      responses:
        "200": {description: The text format., content: {text/plain: {schema: {type: string}}}}
  /messaging/status:
    get:
      operationId: messagingStatus
      summary: Describe the outbox and the subscriptions.
      responses:
        "200": {description: The status., content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/inbox/search:
    post:
      operationId: searchInbox
      summary: Read inbox rows.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/InboxSearch"}}}}
      responses:
        "200": {description: The rows., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/InboxRow"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/outbox:
    get:
      operationId: findOutbox
      summary: Find up to 1000 events by message, aggregate or correlation id.
      parameters: [{name: id, in: query, required: true, schema: {type: string}}]
      responses:
        "200": {description: The rows., content: {application/json: {schema: {$ref: "#/components/schemas/OutboxRows"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/outbox/published:
    get:
      operationId: listPublished
      summary: Read the 1000 events after the seq given as the cursor.
      parameters:
        - {$ref: "#/components/parameters/cursor"}
        - {name: aggregate_id, in: query, allowEmptyValue: true, schema: {type: string}}
        - {name: from, in: query, allowEmptyValue: true, schema: {type: string, format: date-time}}
        - {name: to, in: query, allowEmptyValue: true, schema: {type: string, format: date-time}}
      responses:
        "200": {description: The rows., content: {application/json: {schema: {$ref: "#/components/schemas/OutboxRows"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/outbox/parked:
    get:
      operationId: listParked
      summary: Read the 1000 parked rows after the position given as the cursor.
      parameters: [{$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: The rows., content: {application/json: {schema: {$ref: "#/components/schemas/OutboxRows"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/outbox/parked/{id}/retry:
    post:
      operationId: unpark
      summary: Make a parked row pending again.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/outbox/resend:
    post:
      operationId: resendEvents
      summary: Send published events to one queue.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Resend"}}}}
      responses:
        "200": {description: Confirmed., content: {application/json: {schema: {$ref: "#/components/schemas/Resent"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/outbox/parked/{id}/discard:
    post:
      operationId: discardRow
      summary: Delete a parked row.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/held:
    get:
      operationId: listHeld
      summary: List the aggregates whose events an ordered queue holds.
      parameters:
        - {name: queue, in: query, allowEmptyValue: true, schema: {type: string}}
        - {name: aggregate_id, in: query, allowEmptyValue: true, schema: {type: string}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/HeldPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/held/skip:
    post:
      operationId: skipNumbers
      summary: Give up on the numbers that an aggregate waits for.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Skip"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/status:
    get:
      operationId: jobsStatus
      summary: Count unfinished jobs, and list paused destinations.
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/JobsStatus"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/search:
    post:
      operationId: searchJobs
      summary: Find up to 1000 jobs by their own, their aggregate's or their cause's id.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobSearch"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Job"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/stuck:
    get:
      operationId: listStuckJobs
      summary: List parked jobs, and due ones of a kind that no replica knows.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/stuck/{id}/retry:
    post:
      operationId: retryJob
      summary: Give a parked job its attempts and its time afresh.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/stuck/{id}/discard:
    post:
      operationId: discardJob
      summary: Give a stuck job up, and erase its arguments.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/bookmark:
    post:
      operationId: moveBookmark
      summary: Count the bookmark up, unless it is lower than expected.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MoveBookmark"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Bookmark"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/inbox:
    get:
      operationId: listInbox
      summary: Read a queue's 1000 inbox rows after the message id given as the cursor.
      parameters:
        - {name: queue, in: query, allowEmptyValue: true, schema: {type: string}}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200": {description: The result., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/InboxRow"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/inbox/discards:
    post:
      operationId: noteDiscards
      summary: Note messages that an operator has given up.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Discards"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/outbox/known:
    post:
      operationId: knownEvents
      summary: Say which of the messages the outbox holds.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MessageIDs"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/MessageIDs"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/erasure/find:
    post:
      operationId: findHoldings
      summary: List a person's aggregates, and the fields that hold personal data.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Subject"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Holdings"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/erasure:
    post:
      operationId: erase
      summary: Erase those fields from a batch of aggregates, now and on arrival.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Erase"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Erased"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/outbox/keep:
    post:
      operationId: keepEvents
      summary: Hold back the pruning of what was published since a time.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Keep"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/state:
    post:
      operationId: sendState
      summary: Send a batch of aggregates' current states to one queue.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SendState"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/StateSent"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /workflows/list:
    get:
      operationId: listWorkflows
      summary: List workflows by kind and id.
      parameters: [{name: kind, in: query, allowEmptyValue: true, schema: {type: string}}, {name: state, in: query, allowEmptyValue: true, schema: {type: string}}, {name: review, in: query, allowEmptyValue: true, schema: {type: boolean}}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /workflows/search:
    post:
      operationId: searchWorkflows
      summary: Find the workflows that have one of the ids.
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ids: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/WorkflowDetail"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /workflows/act:
    post:
      operationId: actOnWorkflow
      summary: Take an action that a review offers.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowAct"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowDetail"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/list:
    post:
      operationId: listJobs
      summary: List the jobs that have not ended.
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobFilter"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/JobList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/{id}/run-now:
    post:
      operationId: runJobNow
      summary: Make a job due.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/{id}/cancel:
    post:
      operationId: cancelJob
      summary: End a job that is not running.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/{id}/abort:
    post:
      operationId: abortJob
      summary: Stop a running job, and park it.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/pause:
    post:
      operationId: pauseJobs
      summary: Keep a kind's jobs from starting.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Pause"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/resume:
    post:
      operationId: resumeJobs
      summary: End a pause.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Pause"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/headline:
    get:
      operationId: headline
      summary: Say how an aggregate stands, if the service offers that.
      parameters: [{name: id, in: query, allowEmptyValue: true, schema: {type: string}}]
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Headline"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /messaging/audit/collect:
    post:
      operationId: collectAudit
      summary: Delete the audit entries that ops has stored, and list the next.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CollectAudit"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /workflows/counts:
    get:
      operationId: countWorkflows
      summary: Count the unfinished workflows by kind and state.
      responses:
        "200": {description: The result., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/WorkflowCount"}}}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: ADMIN_TOKEN.}
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    cursor: {name: cursor, in: query, allowEmptyValue: true, description: The next_cursor of the page before., schema: {type: string}}
  responses:
    Problem:
      description: A refusal that names its cause. 503 means that the database is unavailable.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string}
        database: {type: string}
        broker: {type: string}
        consumer: {type: string, description: A consumer that holds messages and finishes none.}
    Status:
      type: object
      required: [now, subscriptions, handled_per_second, inbox_retention_seconds]
      properties:
        public_fields: {type: object, additionalProperties: {type: array, items: {type: string}}}
        now: {type: string, format: date-time}
        outbox: {$ref: "#/components/schemas/Outbox"}
        subscriptions: {type: array, items: {$ref: "#/components/schemas/Subscription"}}
        handled_per_second: {type: number}
        inbox_retention_seconds: {type: number}
        inbox_forgets_through: {type: string, format: date-time, description: The newest inbox row that has been pruned or soon may be.}
    Outbox:
      type: object
      required: [exchange, pending, parked, oldest_pending_seconds, head, published_per_second]
      properties:
        pruned_through: {type: integer, format: int64}
        retention_seconds: {type: number}
        offers_state: {type: boolean}
        exchange: {type: string}
        pending: {type: integer, format: int64}
        parked: {type: integer, format: int64}
        oldest_pending_seconds: {type: number}
        head: {type: integer, format: int64}
        published_per_second: {type: number}
        problem: {type: string}
        sends_to: {type: array, items: {type: string}}
    Subscription:
      type: object
      required: [queue, exchange, pattern, since, consumes, max_length]
      properties:
        refillable: {type: boolean}
        handled_per_second: {type: number}
        place: {$ref: "#/components/schemas/Place"}
        queue: {type: string}
        exchange: {type: string}
        pattern: {type: string}
        since: {type: string, format: date-time}
        consumes: {type: boolean}
        max_length: {type: integer, format: int64}
        in_order: {type: boolean}
        held: {type: integer, format: int64}
        retry_queues: {type: array, items: {type: string}}
    OutboxRows: {type: array, items: {$ref: "#/components/schemas/OutboxRow"}}
    OutboxRow:
      type: object
      required: [position, message_id, exchange, type, aggregate_id, correlation_id, causation_id, created_at, attempts]
      properties:
        position: {type: integer, format: int64}
        message_id: {type: string}
        exchange: {type: string}
        type: {type: string}
        aggregate_id: {type: string}
        correlation_id: {type: string}
        causation_id: {type: string}
        created_at: {type: string, format: date-time}
        attempts: {type: integer, format: int64}
        last_error: {type: string}
        parked_at: {type: string, format: date-time}
        published_at: {type: string, format: date-time}
        seq: {type: integer, format: int64}
    InboxSearch:
      type: object
      required: [message_ids]
      properties:
        message_ids: {type: array, items: {type: string}}
        aggregate_id: {type: string}
    InboxRow:
      type: object
      required: [message_id, queue, type, aggregate_id, status, attempts, duplicates, first_seen_at, updated_at]
      properties:
        discarded_at: {type: string, format: date-time}
        discarded_by: {type: string}
        message_id: {type: string}
        queue: {type: string}
        type: {type: string}
        aggregate_id: {type: string}
        status: {type: string, enum: [processed, retrying, dead_lettered, held]}
        attempts: {type: integer, format: int64}
        duplicates: {type: integer, format: int64}
        last_error: {type: string}
        first_seen_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        retry_at: {type: string, format: date-time}
        passed_over: {type: string}
        processed_at: {type: string, format: date-time}
    Resend:
      type: object
      required: [queue, message_ids]
      properties:
        queue: {type: string}
        message_ids: {type: array, items: {type: string}}
    Resent:
      type: object
      required: [sent, gone]
      properties:
        sent: {type: array, items: {type: string}}
        gone: {type: array, items: {type: string}}
    Problem:
      description: An RFC 9457 problem detail.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
    Held:
      type: object
      required: [queue, aggregate_id, waits_for, first_held, events, since]
      properties:
        queue: {type: string}
        aggregate_id: {type: string}
        waits_for: {type: integer, format: int64}
        first_held: {type: integer, format: int64}
        events: {type: integer, format: int64}
        since: {type: string, format: date-time}
    HeldPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Held"}}
        next_cursor: {type: string, nullable: true}
    Skip:
      type: object
      required: [queue, aggregate_id, from, through]
      properties:
        queue: {type: string}
        aggregate_id: {type: string}
        from: {type: integer, format: int64}
        through: {type: integer, format: int64}
    JobsStatus:
      type: object
      required: [kinds, pauses]
      properties:
        kinds: {type: array, items: {$ref: "#/components/schemas/JobKind"}}
        pauses: {type: array, items: {$ref: "#/components/schemas/Pause"}}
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
    JobSearch:
      type: object
      required: [ids]
      properties:
        ids: {type: array, items: {type: string}}
    Job:
      type: object
      required: [id, kind, destination, state, attempts, unknown, orphaned, error, aggregate_id, correlation_id, causation_id, created_at, first_due_at, due_at]
      properties:
        id: {type: string}
        kind: {type: string}
        destination: {type: string}
        state: {type: string}
        attempts: {type: integer, format: int64}
        unknown: {type: boolean}
        orphaned: {type: boolean}
        error: {type: string}
        aggregate_id: {type: string}
        correlation_id: {type: string}
        causation_id: {type: string}
        created_at: {type: string, format: date-time}
        first_due_at: {type: string, format: date-time}
        due_at: {type: string, format: date-time}
        ended_at: {type: string, format: date-time}
        ledger: {type: array, items: {$ref: "#/components/schemas/JobAttempt"}}
        put_off: {type: boolean}
    JobAttempt:
      type: object
      required: [number, started_at, outcome, error]
      properties:
        number: {type: integer, format: int64}
        started_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
        outcome: {type: string}
        error: {type: string}
    JobPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next_cursor: {type: string, nullable: true}
    Place:
      type: object
      required: [received]
      properties:
        received: {type: string, format: date-time}
        holds_from: {type: string, format: date-time}
    MoveBookmark:
      type: object
      required: [expected]
      properties:
        expected: {type: integer, format: int64}
        accept: {type: boolean}
    Bookmark:
      type: object
      required: [number]
      properties:
        number: {type: integer, format: int64}
        behind: {type: boolean}
        at: {type: string, format: date-time}
        head: {type: integer, format: int64}
    Keep:
      type: object
      required: [from]
      properties:
        from: {type: string, format: date-time}
    Subject:
      type: object
      required: [subject]
      properties: {subject: {type: string, description: An email address.}}
    Holdings:
      type: object
      required: [aggregate_ids, fields]
      properties: {aggregate_ids: {type: array, items: {type: string}}, fields: {type: array, items: {type: string}}}
    Erase:
      type: object
      required: [subject]
      properties:
        subject: {type: string}
        aggregate_ids: {type: array, items: {type: string}}
        fields: {type: array, items: {type: string}}
        dry_run: {type: boolean}
    Erased:
      type: object
      required: [rows]
      properties: {rows: {type: object, additionalProperties: {type: integer}}}
    MessageIDs:
      type: object
      required: [message_ids]
      properties:
        message_ids: {type: array, items: {type: string}}
    Discards:
      type: object
      required: [queue, messages]
      properties:
        queue: {type: string}
        messages: {type: array, items: {$ref: "#/components/schemas/Discard"}}
    Discard:
      type: object
      required: [message_id, at, by]
      properties:
        message_id: {type: string}
        type: {type: string}
        aggregate_id: {type: string}
        at: {type: string, format: date-time}
        by: {type: string}
    SendState:
      type: object
      required: [queue, patterns, limit]
      properties:
        queue: {type: string}
        patterns: {type: array, items: {type: string}}
        after: {type: string}
        aggregate_id: {type: string}
        limit: {type: integer, format: int64}
        dry_run: {type: boolean}
    StateSent:
      type: object
      required: [sent]
      properties:
        sent: {type: array, items: {type: string}}
        next: {type: string}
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
      required: [kind, id, action, reason]
      properties:
        kind: {type: string}
        id: {type: string}
        action: {type: string}
        fields: {type: object, additionalProperties: {type: string}}
        reason: {type: string}
        by: {type: string, description: Ops fills this in.}
        operation: {type: string}
        dry_run: {type: boolean}
    WorkflowList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Workflow"}}
        next_cursor: {type: string, nullable: true}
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
    JobFilter:
      type: object
      properties:
        kind: {type: string}
        state: {type: string}
        destination: {type: string}
        key: {type: string}
        headers: {type: object, additionalProperties: {type: string}}
    JobList:
      type: object
      required: [items, next_cursor, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next_cursor: {type: string, nullable: true}
        total: {type: integer, format: int64}
    Headline:
      type: object
      required: [text]
      properties:
        text: {type: string}
    CollectAudit:
      type: object
      properties:
        stored: {type: array, items: {type: string}}
    AuditEntry:
      type: object
      required: [id, at, actor, action, aggregate_id, reason]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        actor: {type: string}
        action: {type: string}
        aggregate_id: {type: string}
        reason: {type: string}
    WorkflowCount:
      type: object
      required: [kind, state, unfinished, in_review]
      properties:
        kind: {type: string}
        state: {type: string}
        unfinished: {type: integer, format: int64}
        in_review: {type: integer, format: int64}
