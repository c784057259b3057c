package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/orderflow/pkg/web"
)

const (
	// importPatience is how long one line is retried while the API is away.
	importPatience = 10 * time.Second
	postTimeout    = 30 * time.Second
)

type importCommand struct {
	File  *os.File `arg:"" help:"One order a line, or - for standard input."`
	URL   string   `default:"http://127.0.0.1:8080" help:"Where the Order API is."`
	Token string   `env:"API_TOKEN" help:"Its bearer token, if it has one."`
}

type importReport struct {
	Created int `json:"created"`
	Already int `json:"already_imported"`
	// Skipped lists those of the lines already imported that might have been meant as orders of their own.
	Skipped []refusedLine `json:"skipped"`
	Refused []refusedLine `json:"refused"`
}

type refusedLine struct {
	Line   int              `json:"line"`
	Detail string           `json:"detail"`
	Errors []web.FieldError `json:"errors,omitempty"`
}

func (c importCommand) Run(s *session) error {
	size := int64(-1)
	if info, err := c.File.Stat(); err == nil && info.Size() > 0 {
		size = info.Size()
	}
	bar := progressbar.NewOptions64(size, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("Importing"),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))
	// A small buffer lets the bar follow the lines that have been posted.
	lines := bufio.NewReader(transform.NewReader(io.TeeReader(c.File, bar), unicode.BOMOverride(transform.Nop)))

	report := importReport{Skipped: []refusedLine{}, Refused: []refusedLine{}}
	stopped := c.postAll(s, lines, &report)
	_ = bar.Finish()
	err := show(s.printer, report, nil, func() {
		for _, refused := range slices.Concat(report.Skipped, report.Refused) {
			if len(refused.Errors) == 0 {
				say("line %d: %s", refused.Line, refused.Detail)
			}
			for _, field := range refused.Errors {
				say("line %d: %s %s", refused.Line, field.Pointer, field.Detail)
			}
		}
		say("%d created, %d already imported, %d refused.", report.Created, report.Already, len(report.Refused))
	})
	if stopped == nil && len(report.Refused) > 0 {
		stopped = errors.New("some lines were refused; correct them and import the file again")
	}
	return errors.Join(err, stopped)
}

func (c importCommand) postAll(s *session, lines *bufio.Reader, report *importReport) error {
	keys := importKeys{seen: map[[sha256.Size]byte]int{}}
	for number := 1; ; number++ {
		line, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read line %d: %w", number, err)
		}
		if len(line) > web.MaxBody {
			report.Refused = append(report.Refused, refusedLine{Line: number, Detail: "The line is over the limit of 1 MiB."})
			continue
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if len(keys.seen) == 0 && (line[0] == '[' || string(line) == "{") {
			return errors.New("this is a JSON array or an order spread over several lines; put one order on each line, as jq -c does")
		}

		key := keys.next(line)
		replayed, err := c.post(s, key.name, line)
		if err := report.note(number, key, replayed, err); err != nil {
			return fmt.Errorf("stopped at line %d, and safe to run again: %w", number, err)
		}
	}
}

// note returns the error that is not about the line itself.
func (r *importReport) note(number int, key importKey, replayed bool, err error) error {
	problem, refused := errors.AsType[*web.Problem](err)
	switch {
	case refused && key.byReference && problem.Status == http.StatusUnprocessableEntity && len(problem.Errors) == 0:
		const changed = "An order with this reference has been imported, and this line differs from it. Change that order through the API."
		r.Refused = append(r.Refused, refusedLine{Line: number, Detail: changed})
	case refused && isAboutTheLine(problem.Status):
		r.Refused = append(r.Refused, refusedLine{number, problem.Detail, problem.Errors})
	case err != nil:
		return err
	case !replayed:
		r.Created++
	case !key.byReference:
		r.skip(number, "Skipped: an equal line has been imported. If this is another order, give it a reference.")
	case key.repeated:
		r.skip(number, "Skipped: an earlier line has the same reference and content.")
	default:
		r.Already++
	}
	return nil
}

func (r *importReport) skip(number int, why string) {
	r.Already++
	r.Skipped = append(r.Skipped, refusedLine{Line: number, Detail: why})
}

func isAboutTheLine(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}

// readLine keeps only enough of an overlong line to show that it is one.
func readLine(r *bufio.Reader) (line []byte, err error) {
	for more := true; more && err == nil; {
		var part []byte
		if part, more, err = r.ReadLine(); len(line) <= web.MaxBody {
			line = append(line, part...)
		}
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		return line, nil
	}
	return line, err
}

func (c importCommand) post(s *session, key string, line []byte) (replayed bool, err error) {
	api := web.Client{BaseURL: c.URL, Header: http.Header{"Idempotency-Key": {key}}}
	if c.Token != "" {
		api.Header.Set("Authorization", "Bearer "+c.Token)
	}
	return backoff.Retry(s.ctx, func() (bool, error) {
		ctx, cancel := context.WithTimeout(s.ctx, postTimeout)
		defer cancel()
		response, err := api.Open(ctx, http.MethodPost, "/orders", line)
		var problem *web.Problem
		if errors.As(err, &problem) && problem.Status < http.StatusInternalServerError {
			return false, backoff.Permanent(err)
		} else if err != nil {
			return false, err
		}
		defer func() { _ = response.Body.Close() }()
		_, _ = io.Copy(io.Discard, response.Body)
		if response.StatusCode != http.StatusCreated {
			return false, backoff.Permanent(fmt.Errorf("%s answered %s, so it is not the Order API", c.URL, response.Status))
		}
		return response.Header.Get("Idempotent-Replayed") != "", nil
	}, backoff.WithMaxElapsedTime(importPatience))
}
