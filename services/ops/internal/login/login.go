// Package login finds out who is behind a request: by a password, a session, or the word of an authenticating proxy.
package login

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
)

// Why a request is not let in.
var (
	ErrAnonymous     = errors.New("not logged in")
	ErrWrongPassword = errors.New("wrong name or password")
	ErrTooManyTries  = errors.New("too many wrong passwords")
	ErrNoRole        = errors.New("in no group that has a role")
)

// Settings come from the environment.
type Settings struct {
	Users   string `env:"OPS_USERS"`
	Viewers string `env:"OPS_VIEWERS"`

	ProxyFrom         string `env:"OPS_PROXY_FROM"`
	ProxySecret       string `env:"OPS_PROXY_SECRET"`
	ProxyUserHeader   string `env:"OPS_PROXY_USER_HEADER" envDefault:"X-Forwarded-Email"`
	ProxyGroupsHeader string `env:"OPS_PROXY_GROUPS_HEADER" envDefault:"X-Forwarded-Groups"`
	ProxyOperators    string `env:"OPS_PROXY_OPERATORS"`
	ProxyViewers      string `env:"OPS_PROXY_VIEWERS"`
}

// Person is an operator, or else a viewer.
type Person struct {
	Name   string
	MayAct bool
	// HasSession means that they can log out.
	HasSession bool
}

type account struct {
	Person
	password string
}

// Gate knows who may come in.
type Gate struct {
	accounts map[string]account
	proxy    proxy
	throttle *throttle
	sessions sessionStore
}

// New takes a secret that all replicas share, with which it signs cookies.
func New(s Settings, secret string, db database.DB) (*Gate, error) {
	g := &Gate{accounts: map[string]account{}, throttle: newThrottle()}
	// With the passwords in the key, changing one ends every session.
	g.sessions = newSessionStore(db, secret, s.Users, s.Viewers)
	var proxyErr error
	g.proxy, proxyErr = newProxy(s)
	err := errors.Join(g.add("OPS_USERS", s.Users, true), g.add("OPS_VIEWERS", s.Viewers, false), proxyErr)
	if nobodyCanAct := strings.TrimSpace(s.Users) == "" && s.ProxyFrom == ""; nobodyCanAct {
		err = errors.Join(err, errors.New("OPS_USERS is required, unless OPS_PROXY_FROM is set"))
	}
	return g, err
}

func (g *Gate) add(setting, entries string, mayAct bool) error {
	for i, entry := range list(entries) {
		name, password, _ := strings.Cut(entry, ":")
		if _, taken := g.accounts[name]; taken || !usableName(name) || password == "" {
			return fmt.Errorf("%s: entry %d must be name:password, with a name of its own that is not %q", setting, i+1, audit.Automatic)
		}
		g.accounts[name] = account{Person{Name: name, MayAct: mayAct}, password}
	}
	return nil
}

// list splits at commas and line ends.
func list(written string) (entries []string) {
	for entry := range strings.SplitSeq(strings.ReplaceAll(written, "\n", ","), ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func usableName(name string) bool {
	return name != "" && name != audit.Automatic && text.Storable(name)
}

// Identify returns one of this package's errors, or the database's.
func (g *Gate) Identify(r *http.Request) (Person, error) {
	if g.proxy.vouchesFor(r) {
		return g.proxy.person(r)
	}
	if name, password, given := r.BasicAuth(); given {
		return g.checkPassword(r, name, password)
	}
	name, err := g.sessions.name(r)
	account, known := g.accounts[name]
	if !known {
		return Person{}, cmp.Or(err, ErrAnonymous)
	}
	account.HasSession = true
	return account.Person, nil
}

func (g *Gate) checkPassword(r *http.Request, name, password string) (Person, error) {
	account, known := g.accounts[name]
	if err := g.throttle.judge(r, name, web.SameSecret(password, account.password) && known); err != nil {
		return Person{}, err
	}
	return account.Person, nil
}

// LogIn starts a session.
func (g *Gate) LogIn(w http.ResponseWriter, r *http.Request, name, password string) error {
	person, err := g.checkPassword(r, name, password)
	if err != nil {
		return err
	}
	return g.sessions.start(w, r, person.Name)
}

// LogOut ends the session on every replica, also for any copy of its cookie.
func (g *Gate) LogOut(w http.ResponseWriter, r *http.Request) error { return g.sessions.end(w, r) }
