package stack

import (
	"cmp"
	"path/filepath"
)

func (s *Servers) addMailpit(dir string, options Options) error {
	path, err := Find("mailpit")
	if err != nil {
		return err
	}
	smtp, page := Addr(cmp.Or(options.SMTPPort, s.ports.Next())), Addr(cmp.Or(options.MailpitPort, s.ports.Next()))
	s.Mailpit = &Process{
		Name: "mailpit", Path: path, LogFile: filepath.Join(dir, "logs", "mailpit.log"), ready: answering("http://" + page + "/readyz"),
		Args: []string{"--smtp", smtp, "--listen", page, "--database", filepath.Join(dir, "mailpit.db")}, Env: MailpitEnv(),
	}
	s.Endpoints.SMTP, s.Endpoints.Mailpit = "smtp://"+smtp, "http://"+page
	return nil
}

// MailpitEnv has Mailpit keep every email, where it would keep 500, and call no other host.
func MailpitEnv() []string {
	return []string{"MP_MAX_MESSAGES=0", "MP_SMTP_DISABLE_RDNS=true", "MP_DISABLE_VERSION_CHECK=true"}
}
