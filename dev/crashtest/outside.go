package crashtest

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// The outside world is the mail server, and whatever a service calls over HTTP. It is asked to do things under keys.

// speakSMTP takes each command, and then the whole email, for an exchange.
func speakSMTP(l *link) (fromClient, fromServer func(*bufio.Reader) error) {
	fromClient = func(r *bufio.Reader) (err error) {
		for err == nil {
			var line []byte
			if line, err = r.ReadBytes('\n'); err != nil {
				break
			}
			switch command := strings.ToUpper(string(line[:min(len(line), 4)])); command {
			case "MAIL", "RCPT", "DATA":
				l.tape.hold(l.id, true)
				f, _ := l.see(part{name: command})
				if err = l.exchange(l.upstream, line, longestAnswer, f); err == nil && command == "DATA" {
					err = passEmail(l, r)
				}
			default:
				err = l.forward(l.upstream, line, false)
			}
		}
		return err
	}
	return fromClient, func(r *bufio.Reader) error {
		for {
			line, err := r.ReadBytes('\n')
			l.tape.hold(l.id, false)
			if err := cmp.Or(err, l.forward(l.client, line, true)); err != nil {
				return err
			}
		}
	}
}

func passEmail(l *link, r *bufio.Reader) error {
	var email []byte
	for !bytes.HasSuffix(email, []byte("\r\n.\r\n")) {
		line, err := r.ReadBytes('\n')
		if err != nil {
			return err
		}
		email = append(email, line...)
	}
	l.tape.hold(l.id, true)
	f, _ := l.see(part{name: "email", told: "sends an email"})
	if parsed, err := mail.ReadMessage(bytes.NewReader(email)); err == nil && (f == nil || f.carriedOut) {
		l.tape.noteKey("Message-IDs from "+l.service, cmp.Or(parsed.Header.Get("Message-ID"), rand.Text()))
	}
	return l.exchange(l.upstream, email, longestAnswer, f)
}

var keyHeader = regexp.MustCompile(`(?i)idempoten|^(webhook|svix)-id$|request-id$`)

// keyOf takes each call that has no key for a different one.
func keyOf(r *http.Request) (key string, hasKey bool) {
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if keyHeader.MatchString(name) {
			return r.Header.Get(name), true
		}
	}
	return rand.Text(), false
}

// front is a proxy for the HTTP calls from one program to another. The caller is empty for one that is not under test, and
// its callee then suffers the faults.
type front struct {
	world          *World
	caller, callee string
	next           http.Handler
}

// serveHTTP returns the URL of a front.
func (w *World) serveHTTP(caller, callee string, next http.Handler) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	w.listeners = append(w.listeners, listener)
	go func() {
		_ = (&http.Server{Handler: front{w, caller, callee, next}, ReadHeaderTimeout: patience}).Serve(listener)
	}()
	return "http://" + listener.Addr().String(), nil
}

func passTo(target *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:    &http.Transport{DisableKeepAlives: true},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}

func (p front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t, service, call := p.world.currentTape(), cmp.Or(p.caller, p.callee), r.Method+" "+withoutGenerated(r.URL.Path)
	t.hold(r.RemoteAddr, true)
	defer t.hold(r.RemoteAddr, false)
	exchange, peer := part{name: call, identity: service + call}, "its client"
	key, hasKey := keyOf(r)
	acts := p.caller != "" && r.Method != http.MethodGet && r.Method != http.MethodHead
	if p.caller != "" {
		exchange.name, peer = call+" to "+p.callee, p.callee
		exchange.told = "calls " + call + " at " + p.callee + p.remarkOnKey(t, acts, hasKey, "keys of "+exchange.name, key)
	}
	f, _ := t.see(service, exchange)
	if acts && (f == nil || f.carriedOut) {
		t.noteKey("keys of "+exchange.name, key)
	}
	if f == nil {
		p.next.ServeHTTP(w, r)
		return
	}
	if f.carriedOut {
		p.next.ServeHTTP(httptest.NewRecorder(), r)
	}
	p.world.strike(t, *f, service, peer)
	panic(http.ErrAbortHandler)
}

func (p front) remarkOnKey(t *tape, acts, hasKey bool, what, key string) (remark string) {
	t.locked(func() {
		switch {
		case acts && !hasKey:
			remark = " with no key"
		case acts && t.keys[what][key]:
			remark = " under the same key"
		case acts && len(t.keys[what]) > 0:
			remark = " under a new key"
		}
	})
	return remark
}
