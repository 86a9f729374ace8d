package terratestcompat

import (
	"errors"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFieldsOfANewerTerratestAreRefusedWhenSet(t *testing.T) {
	t.Parallel()
	type extraArgs struct{ Apply, Import, Test []string }
	newer := struct {
		TerraformDir, Workspace string
		Labels                  map[string]string
		ExtraArgs               extraArgs
	}{"infra", "prod", map[string]string{}, extraArgs{Apply: []string{"-no-color"}, Import: []string{"-no-color"}}}

	var refused refusals
	refused.addUnknown("", reflect.ValueOf(newer))
	assert.EqualError(t, errors.Join(refused...),
		"cannot carry over Options.Workspace: this version of tfrunner does not know the field\n"+
			"cannot carry over Options.ExtraArgs.Import: this version of tfrunner does not know the field")
}
