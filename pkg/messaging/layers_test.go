package messaging_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A reader should never have to follow a file into one that leads back to it.
func TestFilesUseEachOtherInOneDirection(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	fset := token.NewFileSet()
	var files []*ast.File
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(fset, path, nil, 0)
		require.NoError(t, err)
		files = append(files, file)
	}
	// Imports are left unresolved, since only this package's own names matter.
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	pkg, _ := (&types.Config{Error: func(error) {}}).Check("messaging", fset, files, info)

	uses := map[string][]string{}
	for name, object := range info.Uses {
		user, owner := fset.Position(name.Pos()).Filename, fset.Position(object.Pos()).Filename
		if object.Pkg() == pkg && user != owner && !slices.Contains(uses[user], owner) {
			uses[user] = append(uses[user], owner)
		}
	}
	require.Contains(t, uses["inbox.go"], "retry.go")

	// Take away the files that use none of the rest. Only a cycle can be left.
	for before := 0; before != len(uses); {
		before = len(uses)
		for user, used := range uses {
			if !slices.ContainsFunc(used, func(file string) bool { return uses[file] != nil }) {
				delete(uses, user)
			}
		}
	}
	assert.Empty(t, uses)
}
