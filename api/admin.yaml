openapi: 3.0.3
info:
  title: Admin API
  version: "1"
  description: Served on each service's admin port. Only a publisher has the outbox routes.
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
  # make generate writes the rest of the paths, from the tables in internal/opsapi and internal/adminapi.
  /jobs/{id}/abort:
    post:
      operationId: postJobsIdAbort
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Stop a job that is running, and park it.
  /jobs/{id}/cancel:
    post:
      operationId: postJobsIdCancel
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: End a job that is not running.
  /jobs/{id}/cancel/check:
    post:
      operationId: postJobsIdCancelCheck
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Say whether its service would allow that, and change nothing.
  /jobs/{id}/run-now:
    post:
      operationId: postJobsIdRunNow
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Make a job due.
  /jobs/destination:
    post:
      operationId: postJobsDestination
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Destination'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Destinations'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Say whether a kind's jobs have had a destination.
  /jobs/list:
    post:
      operationId: postJobsList
      parameters: [{allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/JobFilter'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/JobList'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the jobs that have not ended.
  /jobs/pause:
    post:
      operationId: postJobsPause
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Pause'}}}}
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Keep a kind's jobs from starting, for one destination or for all.
  /jobs/resume:
    post:
      operationId: postJobsResume
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Pause'}}}}
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: End such a pause.
  /jobs/search:
    post:
      operationId: postJobsSearch
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/IDs'}}}}
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/Job'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Find the jobs that have one of the ids as their own, their aggregate's or their cause's.
  /jobs/status:
    get:
      operationId: getJobsStatus
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/JobsStatus'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Count the jobs that have not ended, and list the pauses and the schedules.
  /jobs/stuck:
    get:
      operationId: getJobsStuck
      parameters: [{allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/JobPage'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the jobs that wait for a person.
  /jobs/stuck/{id}/discard:
    post:
      operationId: postJobsStuckIdDiscard
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: End a stuck job.
  /jobs/stuck/{id}/retry:
    post:
      operationId: postJobsStuckIdRetry
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Give a stuck job its attempts and its time afresh.
  /messaging/audit/collect:
    post:
      operationId: postMessagingAuditCollect
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/CollectAudit'}}}}
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/AuditEntry'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Delete the audit entries that ops has stored, and return the next.
  /messaging/bookmark:
    post:
      operationId: postMessagingBookmark
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/MoveBookmark'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Bookmark'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Count the bookmark up, unless the database has gone back in time.
  /messaging/erasure:
    post:
      operationId: postMessagingErasure
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Erase'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Erased'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Erase a person from a batch of aggregates.
  /messaging/erasure/find:
    post:
      operationId: postMessagingErasureFind
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Subject'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Holdings'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List a person's aggregates, and the fields that are personal.
  /messaging/headline:
    get:
      operationId: getMessagingHeadline
      parameters: [{allowEmptyValue: true, description: Its id., in: query, name: id, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Headline'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Say how one of the service's aggregates stands.
  /messaging/held:
    get:
      operationId: getMessagingHeld
      parameters: [{allowEmptyValue: true, in: query, name: queue, schema: {type: string}}, {allowEmptyValue: true, in: query, name: aggregate_id, schema: {type: string}}, {allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/HeldPage'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List the aggregates whose events an ordered queue holds.
  /messaging/held/skip:
    post:
      operationId: postMessagingHeldSkip
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Skip'}}}}
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Give up on the numbers that an aggregate waits for.
  /messaging/inbox:
    get:
      operationId: getMessagingInbox
      parameters: [{allowEmptyValue: true, in: query, name: queue, schema: {type: string}}, {allowEmptyValue: true, in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/InboxRow'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read 1000 of one queue's inbox rows, in the order of their ids.
  /messaging/inbox/discards:
    post:
      operationId: postMessagingInboxDiscards
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Discards'}}}}
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Record that an operator has given messages up.
  /messaging/inbox/search:
    post:
      operationId: postMessagingInboxSearch
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/InboxSearch'}}}}
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/InboxRow'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read the inbox rows of some messages.
  /messaging/outbox:
    get:
      operationId: getMessagingOutbox
      parameters: [{allowEmptyValue: true, description: Its id., in: query, name: id, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/OutboxRow'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Find up to 1000 events by message, aggregate or correlation id.
  /messaging/outbox/keep:
    post:
      operationId: postMessagingOutboxKeep
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Keep'}}}}
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Hold back the pruning of recent events.
  /messaging/outbox/known:
    post:
      operationId: postMessagingOutboxKnown
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/MessageIDs'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/MessageIDs'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Say which of the messages the outbox holds.
  /messaging/outbox/parked:
    get:
      operationId: getMessagingOutboxParked
      parameters: [{allowEmptyValue: true, in: query, name: cursor, schema: {type: integer}}]
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/OutboxRow'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read the parked rows after the position given as the cursor.
  /messaging/outbox/parked/{id}/discard:
    post:
      operationId: postMessagingOutboxParkedIdDiscard
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Delete a parked row.
  /messaging/outbox/parked/{id}/retry:
    post:
      operationId: postMessagingOutboxParkedIdRetry
      parameters: [{description: Its id., in: path, name: id, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Have the relay try a parked row again.
  /messaging/outbox/published:
    get:
      operationId: getMessagingOutboxPublished
      parameters: [{allowEmptyValue: true, in: query, name: cursor, schema: {type: integer}}, {allowEmptyValue: true, in: query, name: aggregate_id, schema: {type: string}}, {allowEmptyValue: true, in: query, name: from, schema: {type: string}}, {allowEmptyValue: true, in: query, name: to, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/OutboxRow'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Read the 1000 events after the seq given as the cursor.
  /messaging/outbox/resend:
    post:
      operationId: postMessagingOutboxResend
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Resend'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Resent'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Send published events to one queue again.
  /messaging/state:
    post:
      operationId: postMessagingState
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/SendState'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/StateSent'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Send the current state of a batch of aggregates to one queue.
  /messaging/status:
    get:
      operationId: getMessagingStatus
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Describe the outbox and the subscriptions.
  /workflows/act:
    post:
      operationId: postWorkflowsAct
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/WorkflowAct'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/WorkflowDetail'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Take one of a workflow's actions.
  /workflows/counts:
    get:
      operationId: getWorkflowsCounts
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/WorkflowCount'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Count those that have not finished, by kind and state.
  /workflows/descendants:
    post:
      operationId: postWorkflowsDescendants
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Holdings'}}}}
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/IDs'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List all that the workflows of some aggregates have started.
  /workflows/list:
    get:
      operationId: getWorkflowsList
      parameters: [{allowEmptyValue: true, description: 'Only this kind, such as checkout.', in: query, name: kind, schema: {type: string}}, {allowEmptyValue: true, description: Only those in this state., in: query, name: state, schema: {type: string}}, {allowEmptyValue: true, description: Only those that wait for a person., in: query, name: review, schema: {type: boolean}}, {allowEmptyValue: true, description: Only those that have not finished., in: query, name: running, schema: {type: boolean}}, {allowEmptyValue: true, description: Only those in which messages wait for the start., in: query, name: unstarted, schema: {type: boolean}}, {allowEmptyValue: true, description: 'Only those with this label, such as seller=acme.', in: query, name: label, schema: {type: string}}, {allowEmptyValue: true, description: Only those with this id or alias., in: query, name: search, schema: {type: string}}, {allowEmptyValue: true, description: 'How many to list, up to 200.', in: query, name: limit, schema: {type: integer}}, {allowEmptyValue: true, description: Go on from an earlier page., in: query, name: cursor, schema: {type: string}}]
      responses: {"200": {content: {application/json: {schema: {$ref: '#/components/schemas/WorkflowPage'}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: List workflows, newest first.
  /workflows/search:
    post:
      operationId: postWorkflowsSearch
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/IDs'}}}}
      responses: {"200": {content: {application/json: {schema: {items: {$ref: '#/components/schemas/WorkflowDetail'}, type: array}}}, description: The answer.}, default: {$ref: '#/components/responses/Problem'}}
      summary: Find the workflows, of any kind, that have one of the ids or aliases.
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: ADMIN_TOKEN.}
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
    AuditEntry:
      description: AuditEntry is one that a service has written, and that ops has not yet collected.
      properties:
        action: {type: string}
        actor: {type: string}
        aggregate_id: {type: string}
        at: {format: date-time, type: string}
        id: {format: uuid, type: string}
        reason: {type: string}
      required: [id, at, actor, action, aggregate_id, reason]
      type: object
    Bookmark:
      description: Bookmark is a number in a service's database, by which ops notices that the database has gone back in time.
      properties:
        at: {format: date-time, type: string}
        behind: {description: 'Behind means that it was not moved. At and Head then say when it last was, and how far the outbox had got.', type: boolean}
        head: {format: int64, type: integer}
        number: {format: int64, type: integer}
      required: [number]
      type: object
    CollectAudit:
      description: CollectAudit asks for the next batch of entries, and names those that ops has stored, which the service then deletes.
      properties:
        stored: {items: {format: uuid, type: string}, type: array}
      required: [stored]
      type: object
    Destination:
      description: Destination is a name that an operator has typed.
      properties:
        kind: {type: string}
        name: {type: string}
      required: [kind, name]
      type: object
    Destinations:
      description: Destinations has that name as the kind's jobs spell it. If none has it, Found is empty.
      properties:
        found: {type: string}
        nearest: {items: {type: string}, type: array}
      required: [found, nearest]
      type: object
    Discard:
      description: Discard is one of them.
      properties:
        aggregate_id: {type: string}
        at: {format: date-time, type: string}
        by: {type: string}
        message_id: {type: string}
        type: {type: string}
      required: [message_id, type, aggregate_id, at, by]
      type: object
    Discards:
      description: Discards tells a subscriber of messages that an operator has given up.
      properties:
        messages: {items: {$ref: '#/components/schemas/Discard'}, type: array}
        queue: {type: string}
      required: [queue, messages]
      type: object
    Erase:
      description: Erase has a service erase what all services together hold.
      properties:
        aggregate_ids: {items: {type: string}, type: array}
        dry_run: {type: boolean}
        fields: {description: Fields lists the paths that hold personal data in the service's events and jobs., items: {type: string}, type: array}
        owners: {additionalProperties: {items: {type: string}, type: array}, description: 'Owners has, for each of those ids, the services whose aggregate it is. An id that is not here is every service''s.', type: object}
        subject: {type: string}
      required: [subject, aggregate_ids, fields, dry_run]
      type: object
    Erased:
      description: Erased counts the rows that changed, by what they are.
      properties:
        rows: {additionalProperties: {format: int64, type: integer}, type: object}
      required: [rows]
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
    Headline:
      description: Headline is how an aggregate stands, in its owner's words. It is empty for an aggregate that the service does not own.
      properties:
        text: {type: string}
      required: [text]
      type: object
    Held:
      description: Held is an aggregate whose events an ordered subscriber is holding.
      properties:
        aggregate_id: {type: string}
        events: {format: int64, type: integer}
        first_held: {format: int64, type: integer}
        queue: {type: string}
        since: {format: date-time, type: string}
        waits_for: {description: 'WaitsFor is the number of the next event, and FirstHeld the lowest that is held.', format: int64, type: integer}
      required: [queue, aggregate_id, waits_for, first_held, events, since]
      type: object
    HeldPage:
      properties:
        items: {items: {$ref: '#/components/schemas/Held'}, type: array}
        next_cursor: {nullable: true, type: string}
      required: [items, next_cursor]
      type: object
    Holdings:
      description: Holdings is what one service knows to be a subject's.
      properties:
        aggregate_ids: {items: {type: string}, type: array}
        fields: {description: Fields lists the paths that hold personal data in the service's events and jobs., items: {type: string}, type: array}
        owners: {additionalProperties: {items: {type: string}, type: array}, description: 'Owners has, for each of those ids, the services whose aggregate it is. An id that is not here is every service''s.', type: object}
      required: [aggregate_ids, fields]
      type: object
    IDs:
      description: IDs names several.
      properties:
        ids: {items: {type: string}, type: array}
      required: [ids]
      type: object
    InboxRow:
      description: InboxRow is what one queue's consumer knows of one message.
      properties:
        aggregate_id: {type: string}
        aggregate_owner: {description: AggregateOwner is the service whose aggregate a failed message was about., type: string}
        attempts: {format: int32, type: integer}
        discarded_at: {format: date-time, type: string}
        discarded_by: {type: string}
        duplicates: {format: int32, type: integer}
        first_seen_at: {format: date-time, type: string}
        last_error: {type: string}
        message_id: {type: string}
        passed_over: {description: 'PassedOver says why a processed message ran no handler, if it did not.', type: string}
        processed_at: {format: date-time, type: string}
        queue: {type: string}
        retry_at: {format: date-time, type: string}
        status: {enum: [processed, retrying, dead_lettered, held], type: string}
        type: {type: string}
        updated_at: {format: date-time, type: string}
      required: [message_id, queue, type, aggregate_id, status, attempts, duplicates, first_seen_at, updated_at]
      type: object
    InboxSearch:
      description: InboxSearch asks for the rows of some messages, and of one aggregate if it is set.
      properties:
        aggregate_id: {type: string}
        message_ids: {items: {type: string}, type: array}
      required: [message_ids]
      type: object
    Job:
      description: Job is a job without its key and arguments.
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
        state: {type: string}
        unknown: {type: boolean}
      required: [id, kind, destination, state, attempts, unknown, orphaned, error, aggregate_id, correlation_id, causation_id, created_at, first_due_at, due_at]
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
    JobFilter:
      description: JobFilter picks jobs that have not ended. A field that is empty matches all. Letter case does not matter.
      properties:
        destination: {type: string}
        headers: {additionalProperties: {type: string}, type: object}
        key: {type: string}
        kind: {type: string}
        state: {type: string}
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
      description: JobList is a page of jobs, with how many match in all.
      properties:
        items: {items: {$ref: '#/components/schemas/Job'}, type: array}
        next_cursor: {nullable: true, type: string}
        total: {format: int64, type: integer}
      required: [items, next_cursor, total]
      type: object
    JobPage:
      properties:
        items: {items: {$ref: '#/components/schemas/Job'}, type: array}
        next_cursor: {nullable: true, type: string}
      required: [items, next_cursor]
      type: object
    JobsStatus:
      description: JobsStatus is one service's jobs, in numbers.
      properties:
        kinds: {items: {$ref: '#/components/schemas/JobKind'}, type: array}
        pauses: {items: {$ref: '#/components/schemas/Pause'}, type: array}
        schedules: {items: {$ref: '#/components/schemas/Schedule'}, type: array}
      required: [kinds, pauses]
      type: object
    Keep:
      description: Keep asks a producer not to prune what it has published since From.
      properties:
        from: {format: date-time, type: string}
      required: [from]
      type: object
    MessageIDs:
      description: MessageIDs is a list of them, as a request or an answer.
      properties:
        message_ids: {items: {type: string}, type: array}
      required: [message_ids]
      type: object
    MoveBookmark:
      description: MoveBookmark asks a service to count its bookmark up, unless it is lower than Expected and Accept is not set.
      properties:
        accept: {type: boolean}
        expected: {format: int64, type: integer}
      required: [expected]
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
    OutboxRow:
      description: OutboxRow is an event without its body.
      properties:
        aggregate_id: {type: string}
        attempts: {format: int32, type: integer}
        causation_id: {type: string}
        correlation_id: {type: string}
        created_at: {format: date-time, type: string}
        exchange: {type: string}
        last_error: {type: string}
        message_id: {type: string}
        parked_at: {format: date-time, type: string}
        position: {format: int64, type: integer}
        published_at: {format: date-time, type: string}
        seq: {description: Seq rises in the order that rows were marked published. It is 0 until then., format: int64, type: integer}
        type: {type: string}
      required: [position, message_id, exchange, type, aggregate_id, correlation_id, causation_id, created_at, attempts]
      type: object
    OutboxStatus:
      description: OutboxStatus is present for a service that publishes.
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
      required: [exchange, pending, parked, oldest_pending_seconds, head, published_per_second]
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
    Place:
      description: Place is where a queue's consumers have got to, by the times at which events were written. A queue is first in, first out, so an event that was sent before Received has left it, and one sent before HoldsFrom is in nobody's hands.
      properties:
        holds_from: {description: HoldsFrom is absent while no replica holds anything., format: date-time, type: string}
        received: {format: date-time, type: string}
      required: [received]
      type: object
    Resend:
      description: Resend asks a producer to send published events to one queue again.
      properties:
        message_ids: {items: {type: string}, type: array}
        queue: {type: string}
      required: [queue, message_ids]
      type: object
    Resent:
      description: Resent lists the events that the broker confirmed, and those that the outbox no longer holds.
      properties:
        gone: {items: {type: string}, type: array}
        sent: {items: {type: string}, type: array}
      required: [sent, gone]
      type: object
    Schedule:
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
    SendState:
      description: SendState asks a producer to send the current state of a batch of aggregates to one queue.
      properties:
        after: {description: 'After is the Next of the batch before. AggregateID, if set, asks for that one alone.', type: string}
        aggregate_id: {type: string}
        dry_run: {type: boolean}
        limit: {type: integer}
        patterns: {description: Patterns are the queue's on the producer's exchange. A state whose type matches none is left out., items: {type: string}, type: array}
        queue: {type: string}
      required: [queue, patterns, limit]
      type: object
    Skip:
      description: Skip gives up on the numbers From to Through of an aggregate. It does nothing unless From is the next.
      properties:
        aggregate_id: {type: string}
        from: {format: int64, type: integer}
        queue: {type: string}
        through: {format: int64, type: integer}
      required: [queue, aggregate_id, from, through]
      type: object
    StateSent:
      description: StateSent lists the ids under which the states went. Next is empty at the end.
      properties:
        next: {type: string}
        sent: {items: {type: string}, type: array}
      required: [sent]
      type: object
    Status:
      description: Status is one service's view of itself.
      properties:
        failing: {$ref: '#/components/schemas/FailingRequests'}
        handled_per_second: {format: double, type: number}
        inbox_forgets_through: {description: 'InboxForgetsThrough is the newest inbox row that has been pruned, or is in the last tenth of its retention.', format: date-time, type: string}
        inbox_retention_seconds: {format: double, type: number}
        now: {description: 'Now is the clock of the service''s database, which stamps its rows.', format: date-time, type: string}
        outbox: {$ref: '#/components/schemas/OutboxStatus'}
        public_fields: {additionalProperties: {items: {type: string}, type: array}, description: 'PublicFields lists, by event type, the paths in a body that hold no personal data.', type: object}
        snapshot: {$ref: '#/components/schemas/OldSnapshot'}
        subscriptions: {items: {$ref: '#/components/schemas/Subscription'}, type: array}
      required: [now, subscriptions, handled_per_second, inbox_retention_seconds]
      type: object
    Subject:
      description: Subject is the person whose data is to go, by their email address.
      properties:
        subject: {description: Subject is an email address., type: string}
      required: [subject]
      type: object
    Subscription:
      description: Subscription is a binding that the service publishes to or consumes from.
      properties:
        consumes: {type: boolean}
        exchange: {type: string}
        handled_per_second: {format: double, type: number}
        held: {format: int64, type: integer}
        in_order: {type: boolean}
        max_length: {description: 'MaxLength is where the queue overflows, or 0 if it has no cap.', type: integer}
        pattern: {type: string}
        place: {$ref: '#/components/schemas/Place'}
        queue: {type: string}
        refillable: {type: boolean}
        retry_queues: {description: The rest is known to the consumer only., items: {type: string}, type: array}
        since: {format: date-time, type: string}
      required: [queue, exchange, pattern, since, consumes, max_length]
      type: object
    Trouble:
      description: Trouble is some jobs of one kind, with the last error of the oldest.
      properties:
        error: {type: string}
        jobs: {format: int64, type: integer}
        since: {format: date-time, type: string}
      required: [jobs, since, error]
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
      description: WorkflowAct takes an action.
      properties:
        action: {type: string}
        by: {description: By is filled in by ops., type: string}
        dry_run: {description: DryRun only checks that the action would be taken., type: boolean}
        fields: {additionalProperties: {type: string}, type: object}
        id: {type: string}
        kind: {type: string}
        operation: {description: 'Operation is written in the history as the message''s id, which shows whether the action was taken.', type: string}
        reason: {type: string}
      required: [kind, id, action, reason]
      type: object
    WorkflowAction:
      description: WorkflowAction is something that an operator can send it now.
      properties:
        fields: {items: {$ref: '#/components/schemas/WorkflowField'}, type: array}
        help: {description: 'Help says what it does, and when to take it.', type: string}
        name: {type: string}
      required: [name, fields]
      type: object
    WorkflowCount:
      description: WorkflowCount is how many workflows of a kind are in a state, and have not finished.
      properties:
        in_review: {format: int64, type: integer}
        kind: {type: string}
        oldest: {format: date-time, type: string}
        state: {type: string}
        unfinished: {format: int64, type: integer}
      required: [kind, state, unfinished, in_review, oldest]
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
    WorkflowPage:
      properties:
        items: {items: {$ref: '#/components/schemas/Workflow'}, type: array}
        next_cursor: {nullable: true, type: string}
      required: [items, next_cursor]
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
