package tfvars_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// go doc shows no member of an alias, so its comment must.
func TestAliasesDocumentTheirMembers(t *testing.T) {
	fset, files := token.NewFileSet(), []*ast.File{}
	for _, name := range []string{"resolve.go", "set.go", "source.go"} {
		file, err := parser.ParseFile(fset, name, nil, parser.ParseComments)
		require.NoError(t, err)
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(fset, files, "tfvars")
	require.NoError(t, err)
	comments := map[string]string{}
	for _, typ := range pkg.Types {
		comments[typ.Name] = typ.Doc
	}
	for _, value := range []any{tfvars.Error{}, tfvars.Problem{}, tfvars.Origin{}, tfvars.Variable{}, tfvars.Shadowed{}, tfvars.Value{}, tfvars.Values{}} {
		typ := reflect.TypeOf(value)
		for method := range reflect.PointerTo(typ).Methods() {
			assert.Contains(t, comments[typ.Name()]+"String Error Format MarshalJSON", method.Name, typ.Name())
		}
		if typ.Kind() != reflect.Struct {
			continue
		}
		for field := range typ.Fields() {
			if field.IsExported() {
				assert.Contains(t, comments[typ.Name()], field.Name, typ.Name())
			}
		}
	}
}
