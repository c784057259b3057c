package planted_test

// fault is a small change to the library that breaks a promise, with what must catch it.
type fault struct {
	name, file, old, new string
	catcher              catcher
}

const (
	outboxSQL   = "pkg/messaging/internal/store/outbox.sql.go"
	inboxSQL    = "pkg/messaging/internal/store/inbox.sql.go"
	jobsSQL     = "pkg/jobs/internal/store/jobs.sql.go"
	workflowSQL = "pkg/workflow/internal/store/workflows.sql.go"
)

func faults() []fault {
	return []fault{
		// The outbox and the relay.
		{"the outbox row is written outside the transaction", "pkg/messaging/outbox.go",
			"store.New(tx.Wiring().Own()).Enqueue(", "db.queries().Enqueue(", messaging("TestRolledBackTransactionLeavesNoEvent")},
		{"each copy of an event gets a new id", "pkg/messaging/internal/store/envelope.go",
			"row.MessageID.String()", "row.MessageID.String() + strconv.FormatInt(time.Now().UnixNano(), 16)", crashPoint("order: publish of order.created (1st)")},
		{"a row is marked without its confirm", "pkg/messaging/relay.go",
			"if results[i] == nil {", "if true {", crashPoint("order: publish of order.created (1st)")},
		{"the relay locks no rows", outboxSQL,
			"        FOR UPDATE SKIP LOCKED\n    ) due", "    ) due", messaging("TestFourRelaysNeverClaimTheSameRow")},
		{"pruning takes young rows", outboxSQL,
			"WHERE oldest.published_at < now() -", "WHERE oldest.published_at < now() +", messaging("TestPruningKeepsWhatIsYoungOrUnpublished")},

		// The inbox and retries.
		{"a message is acked before its commit", "pkg/messaging/inbox.go",
			"	err := in.supervise(", "	in.ack(in.stream, batch...)\n	err := in.supervise(", crashPoint("summary: COMMIT of INSERT INTO messaging_inbox (1st)")},
		{"a duplicate is handled", "pkg/messaging/inbox.go",
			"if row.Duplicate {", "if false {", messaging("TestCopiesOfAMessageHaveOneEffect")},
		{"a failure is recorded as processed", "pkg/messaging/retry.go",
			"status = adminapi.InboxRetrying", `status = "processed"`, messaging("TestRetryIsNotMistakenForADuplicate")},
		{"a failed message is acked before its retry is confirmed", "pkg/messaging/retry.go",
			"	d.failed = true\n", "	d.failed = true\n	r.ack(r.stream, d)\n", messaging("TestFailureWhoseRetryTheBrokerRefusesStaysInItsQueue")},
		{"someone else's lock spends an attempt", "pkg/messaging/retry.go",
			"case blame == transaction.BlameLock:", "case false:", messaging("TestLockedTableSpendsNoAttemptsAndIsReported")},
		{"a message gets one attempt too few", "internal/retry/retry.go",
			"Attempts: len(delays) + 1", "Attempts: len(delays)", messaging("TestFailingMessageGetsExactlyItsAttemptsInItsQueueOnly")},
		{"a business key is not checked", "pkg/messaging/inbox.go",
			"if !fresh[key] {", "if false {", messaging("TestCommandGoesToItsReceiversExchangeAndTakesEffectOnceForItsKey")},
		{"a handler's session is not put back", "internal/transaction/session.go",
			"return u.worst > ofLibrary", "return false", testIn("tests", "./commitpath", "TestNothingThatABorrowerDoesReachesTheNext")},

		// Strict order.
		{"an early event is handled at once", "pkg/messaging/ordering.go",
			"case d.number == s.handled+1,", "case d.number >= s.handled+1,", messaging("TestHandlersSeeEachAggregateInOrderHoweverItArrives")},
		{"a new event under an old number is passed over", "pkg/messaging/ordering.go",
			"return earlier.Digest != event.Digest", "return earlier.Digest == event.Digest", messaging("TestNumberThatARestoredPublisherUsesAgainIsHandled")},

		// Jobs and schedules.
		{"an attempt ends with no lease check", jobsSQL,
			"SELECT messaging_refuse_lost_lease() WHERE NOT EXISTS", "SELECT 1 WHERE NOT EXISTS", jobs("TestAttemptThatLostItsLeaseFinishesNothing")},
		{"each attempt gets a fresh key", "pkg/jobs/attempt.go",
			"	if err := payload.Decode(", "	a.Key += fmt.Sprint(a.Number)\n	if err := payload.Decode(", crashPoint("payment: POST /charges to provider (1st)", "--example", "checkout")},
		{"a job starts though its commit failed", "pkg/jobs/headstart.go",
			"if !committed {", "if false {", jobs("TestJobWhoseCommitIsRefusedIsNeverCalled")},
		{"a job that is made again gets a new id", "pkg/jobs/add.go",
			"origin.JobID(args,", "(*lineage.Origin)(nil).JobID(args,", jobs("TestJobsThatAreMadeAgainHaveTheKeysThatTheyHadBefore")},
		{"a Finish that failed counts as done", "pkg/jobs/call.go",
			"cmp.Or(err, unfinished)", "[]error{cmp.Or(err), unfinished}[0]", jobs("TestFinishThatFailedIsNotDoneThoughItsErrorIsDropped")},
		{"a schedule drops the runs that it missed", "pkg/jobs/schedule.go",
			"!s.eachMissed && !due.After(missedUntil)", "!due.After(missedUntil)", jobs("TestAfterDowntimeAScheduleRunsTheLatestOrEachThatItMissed")},
		{"the runs of a schedule overlap", "pkg/jobs/internal/store/following.sql.go",
			"WHERE j.schedule = s.name AND", "WHERE false AND", jobs("TestRunsOfAScheduleDoNotOverlap")},

		// Workflows.
		{"a step does not lock its workflow", workflowSQL,
			"w.id = $2 FOR UPDATE", "w.id = $2", workflow("TestEachStepHappensOnceAndAloneAcrossReplicas")},
		{"a timer that was stopped arrives", "pkg/workflow/deliver.go",
			"if w.isStale(l) {", "if false {", workflow("TestTimerThatWasStoppedOrSetAgainNeverArrives")},
		{"a rule that fails keeps its changes", "pkg/workflow/internal/machine/step.go",
			"instance: s.Instance.clone(),", "instance: s.Instance,", workflow("TestRuleThatFailsChangesNothingAndHoldsUpNoOther")},
		{"a call that is made again gets a new id", "pkg/workflow/effects.go",
			"w.origin.JobID(args,", "(*lineage.Origin)(nil).JobID(args,", workflow("TestCallAndEventThatAreMadeAgainAfterARestoreKeepTheirIDs")},

		// Idempotent routes.
		{"an answer is not stored", "pkg/web/idempotent/serve.go",
			`err != nil || request.Key == "" {`, "true {", crashPoint("order: POST /orders (1st)")},
		{"a key is replayed for another request", "pkg/web/idempotent/serve.go",
			"case !bytes.Equal(first.Fingerprint, request.Fingerprint):", "case !bytes.Equal(nil, nil):", test("./pkg/web/idempotent", "TestRepeatGetsTheFirstAnswerWithoutRunning")},
	}
}
