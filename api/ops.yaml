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
    Problem:
      description: An RFC 9457 problem detail.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
    # make generate writes the rest, from the Go types in internal/opsapi and internal/adminapi.
    Attention:
      description: Attention is all that needs a person, worst first. It is empty when all is well.
      properties:
        items: {items: {$ref: '#/components/schemas/Concern'}, type: array}
      required: [items]
      type: object
    AuditEntry:
      description: AuditEntry is one action on one queue's messages.
      properties:
        action: {description: 'Action is replay, discard, reveal, resend, resend states, retry, return, reconcile, abandon, skip, remove, settle, restored, forgotten, refill, dismiss, erase, act, pause, resume, run-now, cancel, abort, or a service''s own. One that could not be taken after all is followed by an entry whose action ends in " failed".', type: string}
        actor: {type: string}
        at: {format: date-time, type: string}
        id: {type: string}
        message_ids: {items: {type: string}, type: array}
        queue: {type: string}
        reason: {type: string}
      required: [id, at, actor, action, queue, message_ids, reason]
      type: object
    AuditEntryPage:
      properties:
        items: {items: {$ref: '#/components/schemas/AuditEntry'}, type: array}
        next_cursor: {nullable: true, type: string}
      required: [items, next_cursor]
      type: object
    Binding:
      description: Binding routes an exchange's matching events to a queue.
      properties:
        exchange: {type: string}
        pattern: {type: string}
      required: [exchange, pattern]
      type: object
    Concern:
      description: Concern is one thing that is wrong, or that cannot be seen.
      properties:
        advice: {type: string}
        count: {format: int64, type: integer}
        kind: {type: string}
        link: {description: Link is the path of the console's page for it., type: string}
        service: {type: string}
        since: {description: Since is absent where nothing records it., format: date-time, type: string}
        what: {type: string}
      required: [kind, count, what, advice, link]
      type: object
    Decision:
      description: Decision asks for a restored service to be refilled, or for its restore to be dismissed.
      properties:
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        force: {type: boolean}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        reason: {type: string}
        service: {type: string}
      type: object
    DownProducer:
      description: DownProducer is a service that is known to publish, and of which nothing else is.
      properties:
        exchange: {type: string}
        service: {type: string}
      required: [service, exchange]
      type: object
    Erase:
      description: Erase asks for one person's data to be taken out of every service.
      properties:
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        email: {type: string}
        force: {type: boolean}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        reason: {type: string}
      type: object
    Erased:
      description: Erased is what went, or would go. The erasure is finished only if Unreachable is empty.
      properties:
        aggregate_ids: {items: {type: string}, type: array}
        dry_run: {type: boolean}
        items: {items: {$ref: '#/components/schemas/ErasedRows'}, type: array}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [dry_run, aggregate_ids, items, unreachable]
      type: object
    ErasedRows:
      description: ErasedRows counts one kind of row in one service.
      properties:
        rows: {format: int64, type: integer}
        service: {type: string}
        what: {type: string}
      required: [service, what, rows]
      type: object
    Event:
      description: Event is one line of a tail. It has no body, so it shows no personal data.
      properties:
        aggregate_id: {type: string}
        at: {format: date-time, type: string}
        correlation_id: {type: string}
        message_id: {type: string}
        type: {type: string}
      required: [at, type, message_id, aggregate_id, correlation_id]
      type: object
    Group:
      description: Group is the parked letters that have one cause. Error leaves out the ids and numbers in which theirs differ.
      properties:
        count: {format: int64, type: integer}
        error: {type: string}
        id: {type: string}
        oldest: {format: date-time, type: string}
        queue: {type: string}
        reason: {type: string}
      required: [id, queue, reason, error, count, oldest]
      type: object
    GroupList:
      description: GroupList is a page, and how many groups there are in all.
      properties:
        items: {items: {$ref: '#/components/schemas/Group'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {format: int64, type: integer}
      required: [items, next_cursor, total]
      type: object
    Held:
      description: Held is an aggregate whose events an ordered subscriber is holding.
      properties:
        aggregate_id: {type: string}
        events: {format: int64, type: integer}
        first_held: {format: int64, type: integer}
        queue: {type: string}
        service: {type: string}
        since: {format: date-time, type: string}
        waits_for: {description: 'WaitsFor is the number of the next event, and FirstHeld the lowest that is held.', format: int64, type: integer}
      required: [service, queue, aggregate_id, waits_for, first_held, events, since]
      type: object
    HeldList:
      description: HeldList is a page of the aggregates whose events are held.
      properties:
        events: {description: Events counts all that are held., format: int64, type: integer}
        items: {items: {$ref: '#/components/schemas/Held'}, type: array}
        next_cursor: {nullable: true, type: string}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [events, items, next_cursor, unreachable]
      type: object
    Item:
      description: Item is one thing that an operation acts on, such as a dead letter or a job.
      properties:
        aggregate_id: {type: string}
        attempts: {format: int64, type: integer}
        destination: {type: string}
        error: {type: string}
        id: {type: string}
        kind: {type: string}
        message_id: {type: string}
        note: {type: string}
        outcome: {type: string}
        queue: {type: string}
        service: {type: string}
        state: {description: State and Attempts are as the preview saw them. An item that has changed since is refused., type: string}
        unknown: {description: Unknown means that one of a job's attempts may have had its effect., type: boolean}
      required: [id, aggregate_id, message_id, queue, service, kind, attempts, unknown, outcome]
      type: object
    Job:
      description: Job is a job in a list. Its state is waiting, timed, running, retrying, paused or parked.
      properties:
        aggregate_id: {type: string}
        attempts: {format: int32, type: integer}
        causation_id: {type: string}
        correlation_id: {type: string}
        created_at: {format: date-time, type: string}
        destination: {type: string}
        done: {type: string}
        due_at: {format: date-time, type: string}
        ended_at: {format: date-time, type: string}
        error: {type: string}
        first_due_at: {format: date-time, type: string}
        id: {type: string}
        in_review: {description: 'InReview means that it is parked, and that its workflow''s review decides what becomes of it.', type: boolean}
        kind: {type: string}
        label: {description: 'Label is its JobLabel, in a list of stuck jobs. Done is its kind''s Options.Done, in a search.', type: string}
        ledger: {description: 'Ledger holds the last 20 attempts, in a search only.', items: {$ref: '#/components/schemas/JobAttempt'}, type: array}
        orphaned: {description: Orphaned means that no running replica handles its kind., type: boolean}
        paused_by: {description: 'PausedWhy is set for a job that is paused, and PausedBy if that is not because its destination is down.', type: string}
        paused_why: {type: string}
        priority: {format: int32, type: integer}
        put_off: {description: PutOff means that it has been asked to wait for longer than its kind allows., type: boolean}
        service: {type: string}
        state: {type: string}
        unknown: {type: boolean}
      required: [service, id, kind, destination, state, attempts, unknown, orphaned, error, aggregate_id, correlation_id, causation_id, created_at, first_due_at, due_at]
      type: object
    JobAttempt:
      description: JobAttempt is a row of the ledger.
      properties:
        error: {type: string}
        finished_at: {format: date-time, type: string}
        number: {format: int32, type: integer}
        outcome: {type: string}
        started_at: {format: date-time, type: string}
      required: [number, started_at, outcome, error]
      type: object
    JobKind:
      description: JobKind counts one kind's unfinished jobs, up to 10,000 of each standing. Timers that are not yet due are left out.
      properties:
        due: {format: int64, type: integer}
        failing: {$ref: '#/components/schemas/Trouble'}
        kind: {type: string}
        known: {description: Known is false if no running replica handles the kind., type: boolean}
        oldest_due_seconds: {format: double, type: number}
        parked: {format: int64, type: integer}
        paused: {format: int64, type: integer}
        queued: {description: 'Queued jobs are due, and wait for a limit.', format: int64, type: integer}
        retrying: {format: int64, type: integer}
        stuck: {$ref: '#/components/schemas/Trouble'}
        unknown: {description: Unknown counts those of the above with an attempt whose outcome is unknown., format: int64, type: integer}
      required: [kind, known, due, queued, retrying, paused, parked, unknown, oldest_due_seconds]
      type: object
    JobList:
      description: JobList is a page of the jobs that have not ended, with how many match in the services that answered.
      properties:
        items: {items: {$ref: '#/components/schemas/Job'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {format: int64, type: integer}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, total, unreachable]
      type: object
    JobSelection:
      description: JobSelection asks for some jobs to be run now, cancelled or aborted.
      properties:
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        force: {type: boolean}
        ids: {items: {type: string}, type: array}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        reason: {type: string}
      type: object
    Jobs:
      description: Jobs is one service's jobs, in numbers.
      properties:
        kinds: {items: {$ref: '#/components/schemas/JobKind'}, type: array}
        pauses: {items: {$ref: '#/components/schemas/Pause'}, type: array}
        schedules: {items: {$ref: '#/components/schemas/ScheduleOfService'}, type: array}
        service: {type: string}
        unknown: {description: 'Unknown says why there are no numbers, if the service did not answer.', type: string}
      required: [service, kinds, pauses]
      type: object
    Journey:
      description: Journey is one message's steps, and where it stands with each subscriber.
      properties:
        aggregate_id: {type: string}
        causation_id: {type: string}
        correlation_id: {type: string}
        job: {description: 'Job means that this is a job''s journey: MessageID is then its id, and Type its kind.', type: boolean}
        message_id: {type: string}
        routine: {description: 'Routine means that it went as it should at the first try, and that nobody has had to act on it.', type: boolean}
        steps: {items: {$ref: '#/components/schemas/Step'}, type: array}
        type: {type: string}
        verdicts: {items: {$ref: '#/components/schemas/Verdict'}, type: array}
        workflow: {description: 'Workflow is the kind, if this is a workflow''s journey.', type: string}
      required: [routine, message_id, type, aggregate_id, correlation_id, steps, verdicts]
      type: object
    KindSelection:
      description: KindSelection asks for a kind of job to be paused or resumed, for one destination or for all.
      properties:
        destination: {type: string}
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        force: {type: boolean}
        kind: {type: string}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        reason: {type: string}
        service: {description: 'Service may be left out, for every service that has the kind.', type: string}
      type: object
    Letter:
      description: Letter is a message in the parking lot.
      properties:
        aggregate_id: {type: string}
        arrivals: {format: int32, type: integer}
        attempts: {format: int32, type: integer}
        correlation_id: {type: string}
        error: {type: string}
        id: {type: string}
        message_id: {type: string}
        parked_at: {format: date-time, type: string}
        queue: {type: string}
        reason: {enum: [failed, unreadable, overflowed, expired, unroutable], type: string}
        resolved_at: {format: date-time, type: string}
        resolved_by: {type: string}
        resolved_why: {type: string}
        size: {format: int32, type: integer}
        state: {enum: [parked, replayed, discarded], type: string}
        type: {type: string}
        written_at: {format: date-time, type: string}
      required: [id, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at, state, arrivals, parked_at, size]
      type: object
    LetterDetail:
      description: LetterDetail adds the content. Body is masked unless Revealed; Raw is then its exact bytes.
      properties:
        aggregate_id: {type: string}
        arrivals: {format: int32, type: integer}
        attempts: {format: int32, type: integer}
        body: {type: string}
        body_base64: {format: byte, type: string}
        correlation_id: {type: string}
        error: {type: string}
        headers: {additionalProperties: {type: string}, type: object}
        history: {description: 'History is what has been done to it, oldest first.', items: {$ref: '#/components/schemas/AuditEntry'}, type: array}
        id: {type: string}
        message_id: {type: string}
        parked_at: {format: date-time, type: string}
        parkings: {description: 'Parkings has each arrival, oldest first.', items: {$ref: '#/components/schemas/Parking'}, type: array}
        queue: {type: string}
        reason: {enum: [failed, unreadable, overflowed, expired, unroutable], type: string}
        resolved_at: {format: date-time, type: string}
        resolved_by: {type: string}
        resolved_why: {type: string}
        revealed: {type: boolean}
        size: {format: int32, type: integer}
        state: {enum: [parked, replayed, discarded], type: string}
        type: {type: string}
        written_at: {format: date-time, type: string}
      required: [id, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at, state, arrivals, parked_at, size, headers, body, revealed, parkings, history]
      type: object
    LetterPage:
      description: LetterList is a page, and how many match in all.
      properties:
        items: {items: {$ref: '#/components/schemas/Letter'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {format: int64, type: integer}
      required: [items, next_cursor, total]
      type: object
    Operation:
      description: 'Operation is an operator''s action: what it would do, how far it has got, or what it did.'
      properties:
        action: {type: string}
        actor: {type: string}
        at: {format: date-time, type: string}
        counts: {additionalProperties: {type: integer}, type: object}
        dry_run: {type: boolean}
        items: {description: 'Items holds the first 200, and up to as many more that were not done.', items: {$ref: '#/components/schemas/Item'}, type: array}
        operation: {type: string}
        preview: {description: 'Preview is the id again, for a preview that has something to confirm.', type: string}
        problem: {$ref: '#/components/schemas/Stop'}
        reason: {type: string}
        result: {type: object}
        said: {description: 'Said is for people. Result is for programs, from an action that has an answer of its own.', items: {type: string}, type: array}
        state: {enum: [preview, running, done], type: string}
        total: {description: 'Total counts its items. Counts has them by outcome, and leaves out those that a running operation has not reached.', type: integer}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
        up_to: {description: UpTo is the highest id among a preview's dead letters., type: string}
      required: [operation, action, actor, at, state, dry_run, total, counts, items, up_to, unreachable]
      type: object
    OperationList:
      properties:
        items: {items: {$ref: '#/components/schemas/Operation'}, type: array}
        next_cursor: {nullable: true, type: string}
      required: [items, next_cursor]
      type: object
    Parking:
      description: Parking is one time that a letter arrived.
      properties:
        at: {format: date-time, type: string}
        attempts: {format: int32, type: integer}
        error: {type: string}
        reason: {type: string}
      required: [at, reason, error, attempts]
      type: object
    Pause:
      description: Pause is a destination that is down, or else something that an operator has paused. That has a Kind and says By whom, and its Destination is empty if the whole kind is paused.
      properties:
        by: {type: string}
        destination: {type: string}
        jobs: {description: 'Jobs counts those that wait for it, up to 10,000.', format: int64, type: integer}
        kind: {type: string}
        kinds: {description: Kinds has those whose jobs wait for a destination that is down., items: {type: string}, type: array}
        reason: {type: string}
        since: {format: date-time, type: string}
      required: [destination, reason, since]
      type: object
    Producer:
      description: Producer is a service with an outbox.
      properties:
        exchange: {type: string}
        head: {format: int64, type: integer}
        offers_state: {type: boolean}
        oldest_pending_seconds: {format: double, type: number}
        optional: {description: Optional has the patterns of the events that need no subscriber., items: {type: string}, type: array}
        parked: {format: int64, type: integer}
        pending: {format: int64, type: integer}
        problem: {description: 'Problem says why the relay cannot publish, if it cannot.', type: string}
        pruned_through: {description: PrunedThrough is the highest Seq that has been pruned., format: int64, type: integer}
        published_per_second: {format: double, type: number}
        retention_seconds: {format: double, type: number}
        sends_to: {description: SendsTo lists the other services' exchanges that it sends commands to., items: {type: string}, type: array}
        service: {type: string}
      required: [service, exchange, pending, parked, oldest_pending_seconds, head, published_per_second]
      type: object
    Queue:
      description: Queue is a work queue and its subscriber.
      properties:
        behind: {description: 'Behind is when the oldest event that its consumer has not finished was written, if the consumer has said.', format: date-time, type: string}
        bindings: {description: 'Bindings has all its exchanges, where Exchange has one.', items: {$ref: '#/components/schemas/Binding'}, type: array}
        consumers: {nullable: true, type: integer}
        exchange: {type: string}
        handled_per_second: {format: double, nullable: true, type: number}
        held: {description: Held counts the events that an ordered subscriber is holding., format: int64, nullable: true, type: integer}
        max_length: {type: integer}
        patterns: {items: {type: string}, type: array}
        queue: {type: string}
        ready: {nullable: true, type: integer}
        retrying: {nullable: true, type: integer}
        service: {type: string}
        unknown: {additionalProperties: {type: string}, description: 'Unknown says why, by its name, each figure that is null is.', type: object}
      required: [queue, service, exchange, patterns, ready, max_length, retrying, consumers, handled_per_second, bindings, held]
      type: object
    Reconcile:
      description: Reconcile asks for one pass now. Grace, a duration such as "5s", overrides RECONCILE_GRACE.
      properties:
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        force: {type: boolean}
        grace: {type: string}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        reason: {type: string}
      type: object
    Reconciled:
      description: Reconciled reports on a pass.
      properties:
        checked: {description: Checked is the number of newly published events that were read., type: integer}
        complete: {description: Complete means that every queue whose inbox ops can ask was looked at. Only then does Gaps count all that are missing., type: boolean}
        dry_run: {type: boolean}
        failed: {description: Failed means that some of Skipped is more than events which are still on their way., type: boolean}
        gaps: {type: integer}
        resent: {type: integer}
        restores: {items: {$ref: '#/components/schemas/Restore'}, type: array}
        skipped: {description: 'Skipped says what could not be checked or mended, and why.', items: {type: string}, type: array}
      required: [dry_run, checked, gaps, resent, skipped, complete, failed]
      type: object
    Remove:
      description: Remove asks for what is unclaimed of one queue to be removed.
      properties:
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        force: {type: boolean}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        queue: {type: string}
        reason: {type: string}
      type: object
    Replica:
      description: Replica is one address of a service.
      properties:
        problem: {description: 'Problem says why it did not answer, or cannot publish.', type: string}
        service: {type: string}
        url: {type: string}
      required: [service, url]
      type: object
    Resend:
      description: 'Resend asks for retained events to go to one queue: those of one aggregate, or from a span of time.'
      properties:
        aggregate_id: {type: string}
        all: {type: boolean}
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        force: {type: boolean}
        from: {format: date-time, type: string}
        patterns: {description: Patterns narrows what goes to a queue that no service in OPS_SERVICES lists., items: {type: string}, type: array}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        queue: {type: string}
        reason: {type: string}
        state: {description: State sends each aggregate's current state in place of its events., type: boolean}
        to: {format: date-time, type: string}
      type: object
    Resent:
      description: Resent counts the events sent, and those left out as too old to be deduplicated.
      properties:
        dry_run: {type: boolean}
        sent: {type: integer}
        too_old: {type: integer}
        unfiltered: {description: 'Unfiltered means that the queue''s bindings are unknown, so events of every type count.', type: boolean}
      required: [dry_run, sent, too_old]
      type: object
    Restore:
      description: Restore is a service's database that has gone back in time.
      properties:
        asks_first: {type: boolean}
        beyond_outbox: {description: 'BeyondOutbox means that it may also lack events that have been pruned, which Missing cannot count.', type: boolean}
        checked: {description: Checked means that the figures below are whole., type: boolean}
        forgotten: {description: Forgotten lists aggregates of which subscribers have events that it has forgotten as a publisher., items: {type: string}, type: array}
        forgotten_total: {type: integer}
        missing: {description: 'Missing counts the events that it has forgotten as a subscriber. With AsksFirst, they wait for an operator.', format: int64, type: integer}
        noticed_at: {format: date-time, type: string}
        service: {type: string}
        went_back_to: {format: date-time, type: string}
      required: [service, noticed_at, went_back_to, checked, missing, asks_first, beyond_outbox, forgotten, forgotten_total]
      type: object
    RestoreList:
      description: RestoreList lists them whole.
      properties:
        items: {items: {$ref: '#/components/schemas/Restore'}, type: array}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, unreachable]
      type: object
    Schedule:
      description: Schedule is a schedule in a list.
      properties:
        last_job: {type: string}
        last_run: {description: LastRun is when that job was due., format: date-time, type: string}
        last_state: {type: string}
        late_seconds: {description: 'LateSeconds is how long the oldest due time has waited for its job to be added, or for earlier jobs to end.', format: double, type: number}
        name: {type: string}
        next_due: {format: date-time, type: string}
        removed: {description: Removed means that no running replica declares it., type: boolean}
        service: {type: string}
        spec: {type: string}
        waiting: {description: Waiting counts the jobs that wait for earlier ones., format: int64, type: integer}
      required: [service, name, spec, next_due, late_seconds, removed, waiting]
      type: object
    ScheduleList:
      description: ScheduleList is every schedule.
      properties:
        items: {items: {$ref: '#/components/schemas/Schedule'}, type: array}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, unreachable]
      type: object
    ScheduleOfService:
      description: Schedule is one schedule, as the database has it.
      properties:
        last_job: {type: string}
        last_run: {description: LastRun is when that job was due., format: date-time, type: string}
        last_state: {type: string}
        late_seconds: {description: 'LateSeconds is how long the oldest due time has waited for its job to be added, or for earlier jobs to end.', format: double, type: number}
        name: {type: string}
        next_due: {format: date-time, type: string}
        removed: {description: Removed means that no running replica declares it., type: boolean}
        spec: {type: string}
        waiting: {description: Waiting counts the jobs that wait for earlier ones., format: int64, type: integer}
      required: [name, spec, next_due, late_seconds, removed, waiting]
      type: object
    Selection:
      description: 'Selection asks for a replay or a discard: of some letters or message ids, of the parked letters that match a filter, or of all parked letters. A preview stands for exactly what its dry run showed.'
      properties:
        all: {type: boolean}
        cause: {type: string}
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        error: {type: string}
        force: {type: boolean}
        group: {description: Group is a Group's id., type: string}
        ids: {items: {type: string}, type: array}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        queue: {type: string}
        reason: {type: string}
        search: {description: 'Search is a part of an id or of the error, in any case.', type: string}
        type: {type: string}
        up_to: {description: 'UpTo, taken from a dry run, leaves out letters that arrived after it.', type: string}
      type: object
    Skip:
      description: Skip gives up on the events that an aggregate waits for, so that those which are held can follow.
      properties:
        aggregate_id: {type: string}
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        force: {type: boolean}
        gaps: {description: 'Gaps names several instead, each as queue/aggregate.', items: {type: string}, type: array}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        queue: {type: string}
        reason: {type: string}
      type: object
    Status:
      description: Status is the whole flow at one moment. A figure that could not be measured is null, and Unreachable or Unknown says why.
      properties:
        at: {format: date-time, type: string}
        dead_letters: {additionalProperties: {format: int64, type: integer}, type: object}
        dlq: {description: 'DLQ is the depth of the broker''s dead-letter queue, and DeadLetters counts the parking lot by reason.', nullable: true, type: integer}
        down: {description: Down lists the publishers that did not answer., items: {$ref: '#/components/schemas/DownProducer'}, type: array}
        jobs: {description: Jobs leaves out the services that have answered that they have none., items: {$ref: '#/components/schemas/Jobs'}, type: array}
        producers: {items: {$ref: '#/components/schemas/Producer'}, type: array}
        queues: {items: {$ref: '#/components/schemas/Queue'}, type: array}
        replicas: {description: Replicas lists those of the services that are named with dns+., items: {$ref: '#/components/schemas/Replica'}, type: array}
        restores: {items: {$ref: '#/components/schemas/Restore'}, type: array}
        unclaimed: {items: {$ref: '#/components/schemas/Unclaimed'}, type: array}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [at, producers, down, queues, dlq, dead_letters, unreachable, unclaimed, restores, jobs]
      type: object
    Step:
      description: Step is something that happened to a message.
      properties:
        at: {format: date-time, type: string}
        audit_id: {type: string}
        letter_id: {description: A step that comes from a dead letter or an audit entry has its id., type: string}
        service: {type: string}
        text: {type: string}
      required: [at, service, text]
      type: object
    Stop:
      description: Problem says why an operation stopped short, as an HTTP status and its detail.
      properties:
        detail: {type: string}
        status: {type: integer}
      required: [status, detail]
      type: object
    Stuck:
      description: 'Stuck is work that waits for a person in its own service: a parked outbox row, a parked job, or a job that no replica can run.'
      properties:
        aggregate_id: {type: string}
        attempts: {format: int32, type: integer}
        error: {type: string}
        id: {type: string}
        kind: {description: 'Kind is "outbox", or the job''s kind.', type: string}
        service: {type: string}
        unknown: {description: Unknown means that one of the job's attempts may have had its effect., type: boolean}
      required: [kind, service, id, aggregate_id, attempts, error, unknown]
      type: object
    StuckList:
      description: StuckList is a page. Truncated says that NextCursor is set. With anything in Unreachable it is incomplete.
      properties:
        items: {items: {$ref: '#/components/schemas/Stuck'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {description: 'Total counts those that match from this page on, up to 10,000.', type: integer}
        truncated: {type: boolean}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, truncated, total, unreachable]
      type: object
    StuckSelection:
      description: 'StuckSelection asks for a retry or a discard: of some ids, of what matches a filter, or of all.'
      properties:
        all: {type: boolean}
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        error: {type: string}
        force: {type: boolean}
        ids: {items: {type: string}, type: array}
        kind: {type: string}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        reason: {type: string}
        service: {type: string}
      type: object
    Trace:
      description: Trace is the journey of each message and job that an id leads to. Each list is in causal order.
      properties:
        actions: {description: 'Actions has what people have done to its aggregates as a whole, such as skipping a gap.', items: {$ref: '#/components/schemas/Journey'}, type: array}
        at: {format: date-time, type: string}
        jobs: {items: {$ref: '#/components/schemas/Journey'}, type: array}
        messages: {items: {$ref: '#/components/schemas/Journey'}, type: array}
        truncated: {description: Truncated means that there are more messages than a trace shows., type: boolean}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
        verdict: {$ref: '#/components/schemas/Verdict'}
        workflows: {items: {$ref: '#/components/schemas/Journey'}, type: array}
      required: [at, verdict, messages, jobs, unreachable, truncated]
      type: object
    Trouble:
      description: Trouble is some jobs of one kind, with the last error of the oldest.
      properties:
        error: {type: string}
        jobs: {format: int64, type: integer}
        since: {format: date-time, type: string}
      required: [jobs, since, error]
      type: object
    Unclaimed:
      description: Unclaimed is what the broker still has of a queue, and no running service asks for.
      properties:
        bindings: {items: {$ref: '#/components/schemas/Binding'}, type: array}
        consumers: {nullable: true, type: integer}
        queue: {type: string}
        ready: {description: 'Ready and Consumers are the queue''s, and null if the broker did not answer.', nullable: true, type: integer}
        whole: {description: 'Whole means that nobody claims the queue itself, and not just these bindings.', type: boolean}
      required: [queue, whole, bindings, ready, consumers]
      type: object
    UnclaimedList:
      description: UnclaimedList leaves out what may belong to a service in Unreachable.
      properties:
        items: {items: {$ref: '#/components/schemas/Unclaimed'}, type: array}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, unreachable]
      type: object
    Unreachable:
      description: Unreachable is a service, or the broker, that did not answer.
      properties:
        error: {type: string}
        service: {type: string}
        since: {description: 'Since is when this replica of ops first found it so, if that is known.', format: date-time, type: string}
      required: [service, error]
      type: object
    Verdict:
      description: Verdict is plain text for people, and a state for programs.
      properties:
        queue: {type: string}
        state: {enum: [never_published, unroutable, waiting, retrying, dead_lettered, handled, duplicate_ignored, discarded, not_subscribed, unknown, held, passed_over, running, paused, parked, done, cancelled, skipped, timed, finished], type: string}
        subscriber: {type: string}
        text: {type: string}
      required: [subscriber, queue, state, text]
      type: object
    Why:
      description: Why carries the reason for an audited action.
      properties:
        reason: {type: string}
      type: object
    Workflow:
      description: Workflow is one workflow in a list. State is empty if messages are waiting for it to start.
      properties:
        created_at: {format: date-time, type: string}
        id: {type: string}
        kind: {type: string}
        review: {description: Review says why it waits for a person., type: string}
        service: {description: Service is filled in by ops., type: string}
        state: {description: State is empty until the workflow starts., type: string}
        updated_at: {format: date-time, type: string}
      required: [kind, id, state, created_at, updated_at]
      type: object
    WorkflowAct:
      description: Act asks for one of the actions that a workflow's review offers.
      properties:
        action: {type: string}
        dry_run: {description: 'DryRun asks for a preview, and changes nothing.', type: boolean}
        fields: {additionalProperties: {type: string}, type: object}
        force: {type: boolean}
        id: {type: string}
        kind: {type: string}
        preview: {description: Preview confirms the preview that has this id. Confirming it again gives the same operation., type: string}
        reason: {type: string}
      type: object
    WorkflowAction:
      description: WorkflowAction is something that an operator can send it now.
      properties:
        fields: {items: {$ref: '#/components/schemas/WorkflowField'}, type: array}
        help: {description: 'Help says what it does, and when to take it.', type: string}
        name: {type: string}
      required: [name, fields]
      type: object
    WorkflowDetail:
      description: WorkflowDetail is a workflow's story, and what can happen to it next.
      properties:
        actions: {items: {$ref: '#/components/schemas/WorkflowAction'}, type: array}
        aliases: {description: Aliases and Labels are each written name=value., items: {type: string}, type: array}
        calls: {items: {type: string}, type: array}
        children: {items: {$ref: '#/components/schemas/WorkflowName'}, type: array}
        children_running: {type: integer}
        created_at: {format: date-time, type: string}
        finished: {type: boolean}
        headline: {description: 'Headline is how it stands in its own words, if its definition has any.', type: string}
        history: {items: {$ref: '#/components/schemas/WorkflowStep'}, type: array}
        id: {type: string}
        kind: {type: string}
        labels: {items: {type: string}, type: array}
        moves: {items: {$ref: '#/components/schemas/WorkflowMove'}, type: array}
        parent: {$ref: '#/components/schemas/WorkflowName'}
        review: {description: Review says why it waits for a person., type: string}
        service: {description: Service is filled in by ops., type: string}
        state: {description: State is empty until the workflow starts., type: string}
        states: {description: States and Moves are its definition's diagram., items: {type: string}, type: array}
        timers: {items: {$ref: '#/components/schemas/WorkflowTimer'}, type: array}
        updated_at: {format: date-time, type: string}
        waits_for: {description: WaitsFor names the messages that can change its state., items: {type: string}, type: array}
      required: [kind, id, state, created_at, updated_at, finished, waits_for, calls, timers, actions, history]
      type: object
    WorkflowField:
      description: WorkflowField is something that an operator fills in. Type is text, number or boolean.
      properties:
        name: {type: string}
        required: {type: boolean}
        type: {enum: [text, number, boolean], type: string}
      required: [name, type, required]
      type: object
    WorkflowList:
      description: WorkflowList is a page of the workflows of all services.
      properties:
        items: {items: {$ref: '#/components/schemas/Workflow'}, type: array}
        next_cursor: {nullable: true, type: string}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, unreachable]
      type: object
    WorkflowMove:
      description: WorkflowMove is an arrow of a diagram. From is empty for a start.
      properties:
        from: {type: string}
        messages: {items: {type: string}, type: array}
        to: {type: string}
      required: [from, to, messages]
      type: object
    WorkflowName:
      description: WorkflowName names a workflow.
      properties:
        id: {type: string}
        kind: {type: string}
      required: [kind, id]
      type: object
    WorkflowStep:
      description: WorkflowStep is one line of history.
      properties:
        at: {format: date-time, type: string}
        message_id: {type: string}
        state: {type: string}
        what: {type: string}
      required: [at, state, what]
      type: object
    WorkflowTimer:
      description: WorkflowTimer is a timer that is set.
      properties:
        due: {format: date-time, type: string}
        name: {type: string}
      required: [name, due]
      type: object
