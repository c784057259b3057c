// Package envfile lets a setting be given as NAME_FILE, the path of a file with its value.
package envfile

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load sets each of the variables from its file, if it has one. A line end after the value is no part of it.
func Load(names ...string) error {
	var problems []error
	for _, name := range names {
		setting := name + "_FILE"
		if isOwnSetting := slices.Contains(names, setting); !isOwnSetting && os.Getenv(setting) != "" {
			problems = append(problems, load(name, setting))
		}
	}
	return errors.Join(problems...)
}

func load(name, setting string) error {
	if os.Getenv(name) != "" {
		return fmt.Errorf("%s and %s are both set; keep one", name, setting)
	}
	content, err := os.ReadFile(os.Getenv(setting))
	if err != nil {
		// Without the path, which may be the secret itself, put in the wrong variable.
		return fmt.Errorf("%s must be the path of a readable file: %w", setting, errors.Unwrap(err))
	}
	decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	value := strings.TrimRight(decoded, "\r\n")
	if err != nil || value == "" || os.Setenv(name, value) != nil {
		return fmt.Errorf("%s names a file that is empty, or is not text", setting)
	}
	return os.Unsetenv(setting)
}
