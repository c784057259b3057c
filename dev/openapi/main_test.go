package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDocumentsAreUpToDate(t *testing.T) {
	for _, d := range documents() {
		want, err := d.render("../..")
		require.NoError(t, err)
		got, err := os.ReadFile("../../" + d.file)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got), "run make generate")
	}
}
