package tftest

import (
	"reflect"
	"testing"
)

// lineage returns the names of t and of the tests that it is a subtest of.
//
// A name does not tell: t.Run("a") and t.Run("a/b") are siblings. Package testing
// has no call for this, so it is read from the test's own fields.
func lineage(t testing.TB) []string {
	names := []string{t.Name()}
	for v := reflect.ValueOf(t); v.IsValid(); {
		if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
			continue
		}
		if v.Kind() != reflect.Struct {
			break
		}
		if v.Type().PkgPath() != "testing" {
			v = wrapped(v)
			continue
		}
		names = append(names, v.FieldByName("name").String())
		v = v.FieldByName("parent")
	}
	return names
}

// wrapped returns the test within a struct of the caller's that stands in for one.
func wrapped(wrapper reflect.Value) reflect.Value {
	for field, value := range wrapper.Fields() {
		if field.Anonymous && field.Type.Implements(reflect.TypeFor[testing.TB]()) {
			return value
		}
	}
	return reflect.Value{}
}
