package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
)

// comments has doc comments under names such as opsapi.Letter and opsapi.Letter.State.
type comments map[string]string

func (c comments) ofType(t reflect.Type) string { return c[t.String()] }

func (c comments) ofField(in reflect.Type, field reflect.StructField) string {
	if embedded := field.Index[:len(field.Index)-1]; len(embedded) > 0 {
		in = in.FieldByIndex(embedded).Type
	}
	return c[in.String()+"."+field.Name]
}

func readComments(dirs ...string) (comments, error) {
	found := comments{}
	for _, dir := range dirs {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			found.read(file)
		}
	}
	return found, nil
}

func (c comments) read(file *ast.File) {
	oneLine := func(doc *ast.CommentGroup) string { return strings.Join(strings.Fields(doc.Text()), " ") }
	var typeName string
	for node := range ast.Preorder(file) {
		if declaration, ok := node.(*ast.GenDecl); ok && declaration.Tok == token.TYPE {
			typeName = file.Name.Name + "." + declaration.Specs[0].(*ast.TypeSpec).Name.Name
			c[typeName] = oneLine(declaration.Doc)
		}
		if field, ok := node.(*ast.Field); ok && field.Doc != nil && len(field.Names) > 0 {
			c[typeName+"."+field.Names[0].Name] = oneLine(field.Doc)
		}
	}
}
