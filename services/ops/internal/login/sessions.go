package login

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gorilla/sessions"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	cookieName   = "ops_session"
	tokenKey     = "token"
	sessionLasts = 12 * time.Hour
)

// sessionStore keeps a random token in a signed cookie, and whose it is in the database.
type sessionStore struct {
	cookies *sessions.CookieStore
	db      database.DB
}

func newSessionStore(db database.DB, secrets ...string) sessionStore {
	key := sha256.Sum256(fmt.Appendf(nil, "%q", secrets))
	cookies := sessions.NewCookieStore(key[:])
	cookies.Options = &sessions.Options{Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	cookies.MaxAge(int(sessionLasts.Seconds()))
	return sessionStore{cookies, db}
}

// open gives an empty session for a cookie that is missing, expired or not ours.
func (s sessionStore) open(r *http.Request) (session *sessions.Session, token string) {
	session, _ = s.cookies.New(r, cookieName)
	session.Options.Secure = r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
	token, _ = session.Values[tokenKey].(string)
	return session, token
}

func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// name is empty if there is no session.
func (s sessionStore) name(r *http.Request) (string, error) {
	_, token := s.open(r)
	if token == "" {
		return "", nil
	}
	name, err := s.db.GetSession(r.Context(), hash(token))
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	return name, err
}

// start ends the session that the browser had.
func (s sessionStore) start(w http.ResponseWriter, r *http.Request, name string) error {
	session, earlier := s.open(r)
	token := rand.Text()
	started := store.StartSessionParams{TokenHash: hash(token), ReplacedHash: hash(earlier), Name: name, Lasts: sessionLasts}
	if err := s.db.StartSession(r.Context(), started); err != nil {
		return err
	}
	session.Values[tokenKey] = token
	return session.Save(r, w)
}

// end keeps the cookie unless the session has really ended, so that it can be tried again.
func (s sessionStore) end(w http.ResponseWriter, r *http.Request) error {
	session, token := s.open(r)
	if err := s.db.EndSession(r.Context(), hash(token)); err != nil {
		return err
	}
	session.Options.MaxAge = -1
	return session.Save(r, w)
}
