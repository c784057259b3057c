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
  /api/tail:
    get:
      operationId: tail
      summary: Stream events as they are published, at most once.
      responses:
        "200": {description: One event a line., content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}}}
        default: {$ref: "#/components/responses/Problem"}
  # make generate writes the rest of the paths, from the tables in internal/opsapi and internal/adminapi.
  /api/attention:
    get:
      operationId: getAttention
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Attention'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List all that needs a person, worst first.
  /api/audit:
    get:
      operationId: getAudit
      parameters: [{allowEmptyValue: true, description: 'Only this operator''s actions, or "automatic" for healing.', in: query, name: actor, schema: {type: string}}, {allowEmptyValue: true, description: 'Only this action, such as discard.', in: query, name: action, schema: {type: string}}, {allowEmptyValue: true, description: Only those on this queue., in: query, name: queue, schema: {type: string}}, {allowEmptyValue: true, description: 'Only those on this message or destination, on anything of this aggregate, or with this text in the reason.', in: query, name: search, schema: {type: string}}, {allowEmptyValue: true, description: 'Only from this day in UTC, or this time.', in: query, name: from, schema: {type: string}}, {allowEmptyValue: true, description: 'Only through this day, or this time.', in: query, name: to, schema: {type: string}}, {allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/AuditEntryPage'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read the audit log, newest first.
  /api/dead-letter-groups:
    get:
      operationId: getDeadLetterGroups
      parameters: [{allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/GroupList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Count the parked letters by cause, largest group first.
  /api/dead-letters:
    get:
      operationId: getDeadLetters
      parameters: [{allowEmptyValue: true, description: Only those from this queue., in: query, name: queue, schema: {type: string}}, {allowEmptyValue: true, description: 'Only failed, unreadable, overflowed, expired or unroutable ones.', in: query, name: cause, schema: {type: string}}, {allowEmptyValue: true, description: Only this type of event., in: query, name: type, schema: {type: string}}, {allowEmptyValue: true, description: Only those whose error has this text., in: query, name: error, schema: {type: string}}, {allowEmptyValue: true, description: 'Only this group, from dlq groups.', in: query, name: group, schema: {type: string}}, {allowEmptyValue: true, description: Only those with this text in an id or the error., in: query, name: search, schema: {type: string}}, {allowEmptyValue: true, description: 'One of parked, which is the default, replayed, discarded or all.', in: query, name: state, schema: {type: string}}, {allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/LetterList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the parking lot, newest first.
  /api/dead-letters/{id}:
    get:
      operationId: getDeadLettersId
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/LetterDetail'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read one with personal data masked.
  /api/dead-letters/{id}/reveal:
    post:
      operationId: postDeadLettersIdReveal
      parameters: [{in: path, name: id, required: true, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Why'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/LetterDetail'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read one whole.
  /api/dead-letters/discard:
    post:
      operationId: postDeadLettersDiscard
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Selection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Give letters up.
  /api/dead-letters/replay:
    post:
      operationId: postDeadLettersReplay
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Selection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Send letters back to the queue they died in.
  /api/erase:
    post:
      operationId: postErase
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Erase'}}}}
      responses: {"200": {content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Erased'}, {$ref: '#/components/schemas/Operation'}]}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Remove one person's data from every service.
  /api/held:
    get:
      operationId: getHeld
      parameters: [{allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/HeldList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the aggregates whose events ordered subscribers hold.
  /api/held/skip:
    post:
      operationId: postHeldSkip
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Skip'}}}}
      responses: {"200": {content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Held'}, {$ref: '#/components/schemas/Operation'}]}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Give up on the events that an aggregate waits for.
  /api/jobs:
    get:
      operationId: getJobs
      parameters: [{allowEmptyValue: true, description: Only this kind., in: query, name: kind, schema: {type: string}}, {allowEmptyValue: true, description: 'Only waiting, timed, running, retrying, paused or parked ones.', in: query, name: state, schema: {type: string}}, {allowEmptyValue: true, description: Only this service's., in: query, name: service, schema: {type: string}}, {allowEmptyValue: true, description: Only those for this destination., in: query, name: destination, schema: {type: string}}, {allowEmptyValue: true, description: Only the one with this key., in: query, name: key, schema: {type: string}}, {allowEmptyValue: true, description: 'Only those with this header, such as tenant=acme.', in: query, name: header, schema: {items: {type: string}, type: array}}, {allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/JobList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the jobs that have not ended.
  /api/jobs/abort:
    post:
      operationId: postJobsAbort
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/JobSelection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Stop running jobs, and park them.
  /api/jobs/cancel:
    post:
      operationId: postJobsCancel
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/JobSelection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: End jobs that are not running.
  /api/jobs/pause:
    post:
      operationId: postJobsPause
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/KindSelection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Keep a kind's jobs from starting.
  /api/jobs/resume:
    post:
      operationId: postJobsResume
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/KindSelection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: End such a pause.
  /api/jobs/run-now:
    post:
      operationId: postJobsRunNow
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/JobSelection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Make jobs due.
  /api/operations:
    get:
      operationId: getOperations
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/OperationPage'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the running and the latest operations, without their items.
  /api/operations/{id}:
    get:
      operationId: getOperationsId
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read an operation as it stands.
  /api/reconcile:
    post:
      operationId: postReconcile
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Reconcile'}}}}
      responses: {"200": {content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Reconciled'}, {$ref: '#/components/schemas/Operation'}]}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Find and mend gaps now.
  /api/resend:
    post:
      operationId: postResend
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Resend'}}}}
      responses: {"200": {content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Resent'}, {$ref: '#/components/schemas/Operation'}]}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Send retained events to one queue.
  /api/restores:
    get:
      operationId: getRestores
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/RestoreList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the databases that have gone back in time and are not mended yet.
  /api/restores/dismiss:
    post:
      operationId: postRestoresDismiss
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Decision'}}}}
      responses: {"200": {content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Restore'}, {$ref: '#/components/schemas/Operation'}]}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Close a restore, and give up the events that wait for a refill.
  /api/restores/refill:
    post:
      operationId: postRestoresRefill
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Decision'}}}}
      responses: {"200": {content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Reconciled'}, {$ref: '#/components/schemas/Operation'}]}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Agree to send a restored subscriber what it has forgotten.
  /api/schedules:
    get:
      operationId: getSchedules
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/ScheduleList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the schedules.
  /api/status:
    get:
      operationId: getStatus
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Report backlogs, queue depths and dead letters.
  /api/stuck:
    get:
      operationId: getStuck
      parameters: [{allowEmptyValue: true, description: Only this service's., in: query, name: service, schema: {type: string}}, {allowEmptyValue: true, description: 'Only this kind: outbox, or a job''s.', in: query, name: kind, schema: {type: string}}, {allowEmptyValue: true, description: Only those whose error has this text., in: query, name: error, schema: {type: string}}, {allowEmptyValue: true, description: 'Only those with this text in their id, their aggregate''s, or their label.', in: query, name: search, schema: {type: string}}, {allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/StuckList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List parked outbox rows and jobs. The default limit here is 200.
  /api/stuck/{id}/retry:
    post:
      operationId: postStuckIdRetry
      parameters: [{in: path, name: id, required: true, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Why'}}}}
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Give one parked outbox row or job another go.
  /api/stuck/discard:
    post:
      operationId: postStuckDiscard
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/StuckSelection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Give them up for good.
  /api/stuck/retry:
    post:
      operationId: postStuckRetry
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/StuckSelection'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Give parked outbox rows and jobs another go.
  /api/trace:
    get:
      operationId: getTrace
      parameters: [{allowEmptyValue: true, description: Its id., in: query, name: id, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Trace'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Follow a message, an aggregate, a correlation id or a workflow's alias.
  /api/unclaimed:
    get:
      operationId: getUnclaimed
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/UnclaimedList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the queues and bindings that no running service claims.
  /api/unclaimed/remove:
    post:
      operationId: postUnclaimedRemove
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Remove'}}}}
      responses: {"200": {content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Unclaimed'}, {$ref: '#/components/schemas/Operation'}]}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Remove what is unclaimed of one queue.
  /api/workflows:
    get:
      operationId: getWorkflows
      parameters: [{allowEmptyValue: true, description: 'Only this kind, such as checkout.', in: query, name: kind, schema: {type: string}}, {allowEmptyValue: true, description: Only those in this state., in: query, name: state, schema: {type: string}}, {allowEmptyValue: true, description: Only those that wait for a person., in: query, name: review, schema: {type: boolean}}, {allowEmptyValue: true, description: Only those that have not finished., in: query, name: running, schema: {type: boolean}}, {allowEmptyValue: true, description: Only those in which messages wait for the start., in: query, name: unstarted, schema: {type: boolean}}, {allowEmptyValue: true, description: 'Only those with this label, such as seller=acme.', in: query, name: label, schema: {type: string}}, {allowEmptyValue: true, description: Only those with this id or alias., in: query, name: search, schema: {type: string}}, {allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/WorkflowList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List each service's workflows, newest first.
  /api/workflows/act:
    post:
      operationId: postWorkflowsAct
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Act'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Operation'}}}, description: The answer.}, "202": {$ref: '#/components/responses/Started'}, default: {$ref: '#/components/responses/Problem'}}
      summary: Take one of a workflow's actions.
  /api/workflows/show:
    get:
      operationId: getWorkflowsShow
      parameters: [{allowEmptyValue: true, description: 'The workflow''s kind, such as checkout.', in: query, name: kind, schema: {type: string}}, {allowEmptyValue: true, description: 'Its id, or one of its aliases.', in: query, name: id, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/WorkflowDetail'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read a workflow's history and what it waits for.
components:
  securitySchemes:
    login: {type: http, scheme: basic, description: An entry of OPS_USERS.}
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
    Act:
      description: Act asks for one of the actions that a workflow offers.
      properties:
        action: {description: One of the actions that show lists., type: string}
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        fields: {additionalProperties: {type: string}, description: A field of the action. Repeat it for each., type: object}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        id: {description: Its id., type: string}
        kind: {description: 'The workflow''s kind, such as checkout.', type: string}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
      type: object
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
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
        service: {description: The restored service., type: string}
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
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        email: {description: 'The person''s email address, in any case.', type: string}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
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
    FailingRequests:
      description: FailingRequests counts the answers of 500 and above since the trouble began. Route and Cause are those of the latest.
      properties:
        cause: {type: string}
        count: {format: int64, type: integer}
        route: {type: string}
        since: {format: date-time, type: string}
      required: [count, since, route, cause]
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
      properties:
        items: {items: {$ref: '#/components/schemas/Group'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {format: int64, type: integer}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, unreachable, total]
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
      required: [items, next_cursor, unreachable, events]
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
      properties:
        items: {items: {$ref: '#/components/schemas/Job'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {format: int64, type: integer}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, unreachable, total]
      type: object
    JobSelection:
      description: JobSelection asks for some jobs to be run now, cancelled or aborted.
      properties:
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        ids: {description: Ids from the list., items: {type: string}, type: array}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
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
      description: 'KindSelection asks for a kind of job to be paused or resumed: for one destination, for a group of them, or for all.'
      properties:
        destination: {description: Only for this destination., type: string}
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        group: {description: 'Only for the destinations of one item of orderctl attention, which gives this id.', type: string}
        kind: {description: The kind of job., type: string}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
        service: {description: Only in this service., type: string}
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
    LetterList:
      properties:
        items: {items: {$ref: '#/components/schemas/Letter'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {format: int64, type: integer}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, unreachable, total]
      type: object
    OldSnapshot:
      description: OldSnapshot names the PostgreSQL process that holds it. Since is absent if the service's role may not see that.
      properties:
        application: {type: string}
        pid: {format: int32, type: integer}
        since: {format: date-time, type: string}
        transactions: {description: Transactions counts those that the server has begun since., format: int64, type: integer}
      required: [pid, application, transactions]
      type: object
    Operation:
      description: 'Operation is an operator''s action: what it would do, how far it has got, or what it did.'
      properties:
        action: {type: string}
        actor: {type: string}
        at: {format: date-time, type: string}
        counts: {additionalProperties: {type: integer}, type: object}
        dry_run: {type: boolean}
        failed_again: {description: 'FailedAgain counts the letters that a replay has sent, and that have come back to the parking lot since.', format: int64, type: integer}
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
    OperationPage:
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
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        grace: {description: 'How old an event must be to count as missing. Default: RECONCILE_GRACE.', type: string}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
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
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        queue: {description: A queue from the list., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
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
        aggregate_id: {description: Only one aggregate's events., type: string}
        all: {description: Every event that the outbox still holds., type: boolean}
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        from: {description: 'Only events from this time: 2026-01-31T09:00:00Z, or 2h for two hours ago.', format: date-time, type: string}
        patterns: {description: 'Only these types, for a queue that no service lists.', items: {type: string}, type: array}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        queue: {description: The one queue to send to., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
        state: {description: 'Each aggregate''s current state in place of its events, however old it is.', type: boolean}
        to: {description: Only events up to this time., format: date-time, type: string}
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
      properties:
        items: {items: {$ref: '#/components/schemas/Restore'}, type: array}
        next_cursor: {nullable: true, type: string}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, unreachable]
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
      properties:
        items: {items: {$ref: '#/components/schemas/Schedule'}, type: array}
        next_cursor: {nullable: true, type: string}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, unreachable]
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
        all: {description: Every parked letter., type: boolean}
        cause: {description: 'Only failed, unreadable, overflowed, expired or unroutable ones.', type: string}
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        error: {description: Only those whose error has this text., type: string}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        group: {description: 'Only this group, from dlq groups.', type: string}
        ids: {description: 'Dead letters'' ids, or their messages''.', items: {type: string}, type: array}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        queue: {description: Only those from this queue., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
        search: {description: Only those with this text in an id or the error., type: string}
        type: {description: Only this type of event., type: string}
        up_to: {description: 'UpTo, taken from a dry run, leaves out letters that arrived after it.', type: string}
      type: object
    ServiceTrouble:
      description: ServiceTrouble is what a service says is wrong with it.
      properties:
        failing: {$ref: '#/components/schemas/FailingRequests'}
        service: {type: string}
        snapshot: {$ref: '#/components/schemas/OldSnapshot'}
      required: [service]
      type: object
    Skip:
      description: Skip gives up on the events that an aggregate waits for, so that those which are held can follow.
      properties:
        aggregate_id: {description: The aggregate's id., type: string}
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        gaps: {description: 'Gaps names several instead, each as queue/aggregate.', items: {type: string}, type: array}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        queue: {description: The ordered subscriber's queue., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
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
        troubles: {description: 'Troubles has the services that are failing their requests, or whose database is held back by an old snapshot.', items: {$ref: '#/components/schemas/ServiceTrouble'}, type: array}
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
        created_at: {format: date-time, type: string}
        error: {type: string}
        id: {type: string}
        kind: {description: 'Kind is "outbox", or the job''s kind.', type: string}
        label: {description: 'Label is the event''s type, or the job''s own words, such as a masked recipient.', type: string}
        service: {type: string}
        unknown: {description: Unknown means that one of the job's attempts may have had its effect., type: boolean}
      required: [kind, service, id, aggregate_id, created_at, attempts, error, unknown]
      type: object
    StuckList:
      description: StuckList is a page. Its total stops at 10,000 for each service. Truncated says that NextCursor is set.
      properties:
        at_least: {description: AtLeast means that the count stopped at Total., type: boolean}
        items: {items: {$ref: '#/components/schemas/Stuck'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {format: int64, type: integer}
        truncated: {type: boolean}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, unreachable, total, truncated, at_least]
      type: object
    StuckSelection:
      description: 'StuckSelection asks for a retry or a discard: of some ids, of what matches a filter, or of all.'
      properties:
        all: {description: Everything that is stuck., type: boolean}
        dry_run: {description: 'Say what would happen, and change nothing.', type: boolean}
        error: {description: Only those whose error has this text., type: string}
        force: {description: Also act where a dry run says that this is needed. A message that is too old may then take effect twice., type: boolean}
        ids: {description: Ids from the list., items: {type: string}, type: array}
        kind: {description: 'Only this kind: outbox, or a job''s.', type: string}
        preview: {description: Do exactly what a dry run showed; it prints this. Sending it again shows the same result., type: string}
        reason: {description: 'Why, for the audit log.', type: string}
        search: {description: 'Only those with this text in their id, their aggregate''s, or their label.', type: string}
        service: {description: Only this service's., type: string}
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
      properties:
        items: {items: {$ref: '#/components/schemas/Unclaimed'}, type: array}
        next_cursor: {nullable: true, type: string}
        unreachable: {items: {$ref: '#/components/schemas/Unreachable'}, type: array}
      required: [items, next_cursor, unreachable]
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
      description: Why names one thing, with the reason for an audited action on it.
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
