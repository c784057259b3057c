package crashtest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
)

// In PostgreSQL's protocol, an exchange is all the statements up to a Sync, or one simple query.

var (
	sqlcName  = regexp.MustCompile(`^-- name: (\w+)`)
	comments  = regexp.MustCompile(`(?m)--.*$`)
	verbTable = regexp.MustCompile(`(?is)^(?:(insert\s+into|update|delete\s+from|merge\s+into|copy)|(select)\b.*?\bfrom)\s+([\w."]+)`)
	// housekeeping begins a transaction or tidies a session. It travels with other statements, and has no effect of its own.
	housekeeping = regexp.MustCompile(`(?i)^($|begin|set |reset |declare messaging|move |close |unlisten|discard|rollback$|select (pg_catalog\.)?(set_config|pg_advisory_unlock_all))`)
	// heartbeat is the library's statements that come by the clock while there is work, or once for each new connection.
	heartbeat = regexp.MustCompile(`^-- name: (ReportPlace|Renew|Backend) `)
)

const inboxClaim = "INSERT INTO messaging_inbox"

// nameOf is the verb and the table, as a person would say it. The library does several things to each of its own tables.
func nameOf(sql, bare string) string {
	found, named := verbTable.FindStringSubmatch(bare), sqlcName.FindStringSubmatch(sql)
	switch {
	case strings.Contains(bare, inboxClaim) && strings.Contains(bare, "duplicates"):
		return inboxClaim
	case named != nil && (found == nil || strings.Contains(bare, "messaging_") && !strings.HasPrefix(found[1], "INSERT")):
		return named[1]
	case found == nil:
		words := strings.Fields(bare)
		return strings.Join(words[:min(len(words), 3)], " ")
	}
	return strings.ToUpper(strings.Join(strings.Fields(cmp.Or(found[1], "SELECT FROM")), " ")) + " " + found[3]
}

// session follows one connection.
type session struct {
	*link
	prepared map[string]string
	// first is the statement that the transaction began with. worthTelling means that the story has spoken of it.
	first                       *part
	inTransaction, worthTelling bool
}

func speakPostgres(l *link) (fromClient, fromServer func(*bufio.Reader) error) {
	s := &session{link: l, prepared: map[string]string{}}
	return s.fromClient, s.fromServer
}

func readMessage(r io.Reader) ([]byte, error) {
	return readFramed(r, 5, func(header []byte) uint32 { return binary.BigEndian.Uint32(header[1:]) - 4 })
}

func (s *session) fromClient(r *bufio.Reader) error {
	batch, err := readFramed(r, 4, func(header []byte) uint32 { return binary.BigEndian.Uint32(header) - 4 }) // the startup message
	var statements []string
	for err == nil {
		if err = s.send(batch, statements); err == nil {
			batch, statements, err = s.readBatch(r)
		}
	}
	return err
}

func (s *session) readBatch(r io.Reader) (batch []byte, statements []string, err error) {
	for {
		message, err := readMessage(r)
		if err != nil {
			return nil, nil, err
		}
		batch = append(batch, message...)
		switch kind, body := message[0], message[5:]; kind {
		case 'P':
			var parse pgproto3.Parse
			_ = parse.Decode(body) // the server says what is wrong with a message
			s.prepared[parse.Name] = parse.Query
		case 'B':
			var bind pgproto3.Bind
			_ = bind.Decode(body)
			statements = append(statements, s.prepared[bind.PreparedStatement])
		case 'Q':
			return batch, []string{string(bytes.TrimSuffix(body, []byte{0}))}, nil
		case 'D', 'E', 'C':
		default:
			return batch, statements, nil
		}
	}
}

func (s *session) send(batch []byte, statements []string) error {
	var parts []part
	for _, sql := range statements {
		if p, counts := s.read(sql); counts {
			parts = append(parts, p)
		}
	}
	f, ofFlow := s.see(parts...)
	if ofFlow {
		s.tape.hold(s.id, true)
	}
	return s.exchange(s.upstream, batch, longestAnswer, f)
}

// read returns false for a statement that is no point.
func (s *session) read(sql string) (p part, counts bool) {
	bare := strings.TrimRight(strings.TrimSpace(comments.ReplaceAllString(sql, "")), ";")
	switch verb, _, _ := strings.Cut(strings.ToUpper(bare), " "); {
	case verb == "BEGIN":
		s.inTransaction, s.first, s.worthTelling = true, nil, false
	case verb == "COMMIT" && s.first != nil:
		p = part{name: "COMMIT of " + s.first.name, identity: "COMMIT of " + s.first.identity}
		if s.inTransaction = false; s.worthTelling {
			p.told = "commits"
		}
		return p, true
	case verb == "COMMIT" || strings.EqualFold(bare, "ROLLBACK"):
		s.inTransaction = false
	case !housekeeping.MatchString(bare) && !heartbeat.MatchString(sql):
		return s.readStatement(sql, bare), true
	}
	return p, false
}

func (s *session) readStatement(sql, bare string) part {
	p := part{name: nameOf(sql, bare), identity: s.service + sql}
	if s.inTransaction && (s.first == nil || s.tape.polling[s.first.identity]) {
		s.first = &p
	}
	switch isOwn := !strings.Contains(bare, "messaging_") && !strings.Contains(bare, "pg_"); {
	case p.name == inboxClaim:
		s.tape.hold(s.id+" handling", true)
		s.worthTelling = true
	case p.name == "INSERT INTO messaging_outbox":
		p.told, s.worthTelling = "enqueues an event", true
	case isOwn && !strings.HasPrefix(p.name, "SELECT"):
		p.told, s.worthTelling = "runs "+p.name+s.whereItRuns(), true
	}
	return p
}

// whereItRuns points out a statement that does not commit with the message that the service is handling.
func (s *session) whereItRuns() (remark string) {
	isTheLibrarys := s.inTransaction && strings.Contains(s.first.identity, "messaging_")
	s.tape.locked(func() {
		for what := range s.tape.open {
			if !isTheLibrarys && strings.HasPrefix(what, s.service+" ") && strings.HasSuffix(what, " handling") {
				remark = " outside the message's transaction"
			}
		}
	})
	return remark
}

func (s *session) fromServer(r *bufio.Reader) error {
	var answer []byte
	for {
		message, err := readMessage(r)
		if err != nil {
			return err
		}
		isReady := message[0] == 'Z'
		if isReady && message[5] == 'I' { // out of any transaction
			s.tape.hold(s.id, false)
			s.tape.hold(s.id+" handling", false)
		}
		if answer = append(answer, message...); isReady || r.Buffered() == 0 {
			if err := s.forward(s.client, answer, isReady); err != nil {
				return err
			}
			answer = answer[:0]
		}
	}
}
