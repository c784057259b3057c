package main

import (
	"errors"
	"net"
	"net/smtp"
	"net/textproto"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/orderflow/bench/wire"
)

const (
	emails          = 600
	mailConnections = 4
	mailTime        = 20 * time.Millisecond
)

// slowMail gives the bare client the sender's own email, and as many connections.
func (b *bench) slowMail(name string, c contender) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	server := &sink{}
	go server.accept(listener)
	t := b.newTrial(c, "quorum", "SMTP_URL=smtp://"+listener.Addr().String())
	defer t.end()
	if c != bare {
		b.results.add(name, string(c), "emails/s", t.sendEmails(emails, server))
		return
	}

	t.sendEmails(1, server)
	server.taken.Store(0)
	var group errgroup.Group
	for range mailConnections {
		group.Go(func() error {
			return sendAgain(listener.Addr().String(), *server.latest.Load(), emails/mailConnections)
		})
	}
	b.results.add(name, string(c), "emails/s", t.await(emails, server.count))
	check(group.Wait())
}

func (t *trial) sendEmails(n int, server *sink) (perSecond float64) {
	t.prepare("notification")
	db, job := t.dbs["notification"], `{"message_id":"%1$s","order":`+strings.Replace(wire.Event, "%s", "%1$s", 1)+"}"
	must(db.Exec(t.b.ctx, fillJobs, n, "email", job, wire.Traceparent, time.Duration(0)))
	must(db.Exec(t.b.ctx, "INSERT INTO notifications (id, order_id, due_at, message_id) SELECT id, aggregate_id, 'infinity', id FROM messaging_jobs"))
	check(t.Service("notification").Launch())
	return t.await(n, server.count)
}

func sendAgain(addr string, email []byte, times int) error {
	client, err := smtp.Dial(addr)
	if err != nil {
		return err
	}
	for range times {
		if err := errors.Join(client.Mail("orders@example.com"), client.Rcpt("ada@example.com")); err != nil {
			return err
		}
		w, err := client.Data()
		if err != nil {
			return err
		}
		_, err = w.Write(email)
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
	}
	return client.Quit()
}

// sink is a mail server that takes mailTime over each email, and keeps only the latest.
type sink struct {
	taken  atomic.Int64
	latest atomic.Pointer[[]byte]
}

func (s *sink) count() int { return int(s.taken.Load()) }

func (s *sink) accept(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go s.serve(textproto.NewConn(conn))
	}
}

func (s *sink) serve(conn *textproto.Conn) {
	defer func() { _ = conn.Close() }()
	for reply := "220 ready"; conn.PrintfLine("%s", reply) == nil; {
		command, err := conn.ReadLine()
		switch reply = "250 ok"; {
		case err != nil:
			return
		case command == "QUIT":
			reply = "221 bye"
		case command == "DATA":
			_ = conn.PrintfLine("354 go on")
			email, err := conn.ReadDotBytes()
			if err != nil {
				return
			}
			time.Sleep(mailTime)
			s.latest.Store(&email)
			s.taken.Add(1)
		}
	}
}
