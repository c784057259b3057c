package guard

import (
	"errors"
	"fmt"
	"reflect"
)

// maxLinks bounds the walk through an error that wraps itself.
const maxLinks = 1000

// Defuse returns an error from a user's code in a form that is safe to print and to pass to errors.Is and errors.As.
// One that holds a nil pointer, or whose methods panic, is replaced by its text.
func Defuse(err error) error {
	if err == nil || isSound(err) {
		return err
	}
	return fmt.Errorf("%v (the error holds a nil pointer, or cannot be unwrapped)", err) //nolint:errorlint // %w would keep the danger
}

func isSound(err error) (sound bool) {
	defer func() { _ = recover() }()
	links := []error{err}
	for i := 0; i < len(links); i++ {
		value := reflect.ValueOf(links[i])
		if value.Kind() == reflect.Pointer && value.IsNil() || i == maxLinks {
			return false
		}
		switch link := links[i].(type) { //nolint:errorlint // this is the walk that errors.As would make
		case interface{ Unwrap() error }:
			links = append(links, link.Unwrap())
		case interface{ Unwrap() []error }:
			links = append(links, link.Unwrap()...)
		}
	}
	// These call the Error, Is and As methods.
	_, _, _ = err.Error(), errors.Is(err, ErrAbandoned), errors.As(err, new(timeout))
	return true
}
