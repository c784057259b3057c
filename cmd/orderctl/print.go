package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
)

// printer is the only way to standard output, so that nothing from a message can steer the terminal.
type printer struct{ json bool }

// show prints a result as JSON if that was asked for, and otherwise through plain.
func show[T any](p printer, result T, err error, plain func()) error {
	if err != nil {
		return err
	}
	if !p.json {
		plain()
		return nil
	}
	encoded, err := json.Marshal(result)
	var out strings.Builder
	for _, r := range string(encoded) {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) { // the encoder escapes only the controls below a space
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	fmt.Println(out.String())
	return err
}

func say(format string, args ...any) { fmt.Println(text.Inert(fmt.Sprintf(format, args...))) }

func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.Inert(fmt.Sprintf(format, args...)))
}

func block(s string) { fmt.Println(text.InertLines(s)) }

// get asks for one thing, and shows it.
func get[In, Out any](s *session, route endpoint.Route[In, Out], in In, plain func(Out)) (Out, error) {
	out, err := route.Call(s.ctx, s.ops, in)
	return out, show(s.printer, out, err, func() { plain(out) })
}

// list asks for a page, and shows it as a table. It fails if the page is incomplete, so that a script cannot take "nothing
// listed" for "nothing wrong".
func list[In, T any, Out opsapi.Listing[T]](s *session, route endpoint.Route[In, Out], in In, heading string, cells func(T) []any) error {
	out, err := get(s, route, in, func(out Out) {
		page, total := out.Listed()
		table(heading, page.Items, cells)
		sayPart(len(page.Items), int(total))
		sayMore(page.NextCursor)
	})
	page, _ := out.Listed()
	return cmp.Or(err, incomplete(page.Unreachable))
}

func sayMore(cursor *string) {
	if cursor != nil {
		say("There are more: add --cursor %s", *cursor)
	}
}

func incomplete(unreachable []opsapi.Unreachable) error {
	var problems []string
	for _, u := range unreachable {
		problems = append(problems, fmt.Sprintf("%s cannot be reached (%s)", u.Service, u.Error))
	}
	if problems == nil {
		return nil
	}
	return fmt.Errorf("the result is incomplete: %s", strings.Join(problems, "; "))
}

func doubt(unknown bool) string {
	if unknown {
		return "(may have had its effect) "
	}
	return ""
}

// table prints a row for each item, under an optional heading whose columns are separated by tabs.
func table[T any](heading string, items []T, cells func(T) []any) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if heading != "" {
		_, _ = fmt.Fprintln(w, heading)
	}
	for _, item := range items {
		var row []string
		for _, cell := range cells(item) {
			row = append(row, text.Inert(fmt.Sprint(cell)))
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
}

const clockLayout = "2006-01-02 15:04:05.000"

func clock(t time.Time) string { return t.Local().Format(clockLayout) }

func brief(s string) string { return text.Bounded(text.FirstLine(s), 100) }

func sayUnreachable(all []opsapi.Unreachable) {
	for _, u := range all {
		say("%s cannot be reached: %s", u.Service, u.Error)
	}
}

func sayPart(listed, total int) {
	if listed < total {
		say("%d of %d are listed.", listed, total)
	}
}
