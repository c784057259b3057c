package messaging

import (
	"net/http"

	"example.com/orderflow/pkg/web"
)

// AdminHandler serves, under /messaging/, the API through which the ops service traces, reconciles and
// re-sends. Requests must carry token as a bearer token; with an empty one the API is off.
func (b *Bus) AdminHandler(token string) http.Handler {
	router := web.NewRouter()
	if token == "" {
		return router
	}
	queries := b.db.queries()
	status, inbox, outbox := statusAdmin{b, queries}, inboxAdmin{b, queries}, outboxAdmin{b, queries}
	healing, erasure := healingAdmin{queries}, erasureAdmin{b, queries}
	router.Use(web.RequireToken(token))
	router.Get("/messaging/status", web.JSON(status.get))
	router.Post("/messaging/inbox/search", web.JSON(inbox.search))
	router.Post("/messaging/bookmark", web.JSON(healing.moveBookmark))
	router.Get("/messaging/inbox", web.JSON(inbox.list))
	router.Post("/messaging/inbox/discards", web.Handle(healing.noteDiscards))
	router.Get("/messaging/held", web.JSON(inbox.listHeld))
	router.Post("/messaging/held/skip", web.Handle(inbox.skip))
	router.Post("/messaging/erasure/find", web.JSON(erasure.find))
	router.Post("/messaging/erasure", web.JSON(erasure.erase))
	if b.publisher != nil {
		router.Get("/messaging/outbox", web.JSON(outbox.findOutbox))
		router.Get("/messaging/outbox/published", web.JSON(outbox.listPublished))
		router.Get("/messaging/outbox/parked", web.JSON(outbox.listParked))
		router.Post("/messaging/outbox/parked/{id}/retry", web.Handle(outbox.unpark))
		router.Post("/messaging/outbox/parked/{id}/discard", web.Handle(outbox.discard))
		router.Post("/messaging/outbox/resend", web.JSON(outbox.resend))
		router.Post("/messaging/outbox/known", web.JSON(healing.known))
		router.Post("/messaging/outbox/keep", web.Handle(healing.keep))
		router.Post("/messaging/state", web.JSON(outbox.sendState))
	}
	return router
}
