// Package program holds what every command here shares: its version, and settings that are given as files.
package program

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// LoadSettingFiles sets each of the variables from its file, if it has one. A line end after the value is no part of it.
func LoadSettingFiles(names ...string) error {
	var problems []error
	for _, name := range names {
		setting := name + "_FILE"
		if isOwnSetting := slices.Contains(names, setting); !isOwnSetting && os.Getenv(setting) != "" {
			problems = append(problems, loadSettingFile(name, setting))
		}
	}
	return errors.Join(problems...)
}

func loadSettingFile(name, setting string) error {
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
