package testkit

import (
	"fmt"
	"net/url"
)

// Email is a message in Mailpit.
type Email struct{ ID, MessageID, Subject, Text, HTML string }

// Emails lists the emails whose subject has the text, without their bodies.
func (s *System) Emails(subject string) []Email {
	query := url.QueryEscape(fmt.Sprintf("subject:%q", subject))
	return Get[struct{ Messages []Email }](s.T, s.Endpoints.Mailpit+"/api/v1/search?query="+query).Messages
}

// AwaitEmail waits for the one email whose subject has the text, and returns it whole.
func (s *System) AwaitEmail(subject string) Email {
	s.T.Helper()
	Await(s.T, "emails about "+subject, 1, func() int { return len(s.Emails(subject)) })
	return Get[Email](s.T, s.Endpoints.Mailpit+"/api/v1/message/"+s.Emails(subject)[0].ID)
}
