package terragrunt

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

var (
	stringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\d[\d.eE+-]*`)
	longNumber     = regexp.MustCompile(`\d{16,}(\.\d+)?`)
)

// restoreNumbers gives large numbers in the inputs their last digits back. `render --json` rounds them
// to a float64, but Terragrunt passes them to the engine whole, and renders them whole in HCL.
func (u *Unit) restoreNumbers(ctx context.Context, t *tool) (err error) {
	var hcl string
	for name, value := range u.config.Inputs {
		if !slices.ContainsFunc(stringOrNumber.FindAllString(string(value), -1), mayBeRounded) {
			continue
		}
		if hcl == "" {
			if hcl, _, err = t.render(ctx, u); err != nil {
				return err
			}
		}
		var certain bool
		if u.config.Inputs[name], certain = unround(value, hcl); !certain {
			return fmt.Errorf("terragrunt render rounds a number in the input %q of %s; put the number in quotes", name, u.Dir)
		}
	}
	return nil
}

func mayBeRounded(token string) bool {
	f, err := strconv.ParseFloat(token, 64)
	return err == nil && f >= 1<<53
}

// unround replaces each large number in value with the one in text that rounds to it.
// It reports false unless there is exactly one of those each time.
func unround(value json.RawMessage, text string) (_ json.RawMessage, certain bool) {
	whole := map[float64][]string{}
	for _, number := range longNumber.FindAllString(text, -1) {
		if f, _ := strconv.ParseFloat(number, 64); !slices.Contains(whole[f], number) {
			whole[f] = append(whole[f], number)
		}
	}
	certain = true
	restored := stringOrNumber.ReplaceAllStringFunc(string(value), func(token string) string {
		if !mayBeRounded(token) {
			return token
		}
		f, _ := strconv.ParseFloat(token, 64)
		if len(whole[f]) != 1 {
			certain = false
			return token
		}
		return whole[f][0]
	})
	return json.RawMessage(restored), certain
}
