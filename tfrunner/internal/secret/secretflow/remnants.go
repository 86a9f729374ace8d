package secretflow

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

// Two parts of a secret are too like ordinary words to be masked everywhere: the keys of a map, and a short
// string within a longer word. They are sought only in a diagnostic about what the secret flows into.

// withoutRemnants returns d with such keys masked, and reports whether it holds such a string.
func (s Screen) withoutRemnants(d engine.Diagnostic) (_ engine.Diagnostic, holdsShort bool) {
	var keys, whole redact.Masker
	var texts []string
	places, _ := s.placesOf(d)
	for i, place := range places {
		if len(place.Attrs) == 0 {
			places[i].Attrs = slices.Collect(place.Block.AllAttrs())
		}
	}
	for _, r := range flow.ReadsAt(s.Root, places) { // the judge heeds a trace that is not complete
		if r.Block != nil || r.Text == flow.Concealed || !r.Secret && !r.Sensitive {
			continue
		}
		secret := valueOf(r)
		for _, text := range eval.Strings(secret) {
			if text = strings.TrimSpace(text); text != "" && len(text) < redact.MinAnywhere {
				texts = append(texts, text)
			}
			whole.Add(text)
		}
		for _, v := range cty.DeepValues(secret) {
			if v.Type().IsMapType() && v.IsKnown() && !v.IsNull() {
				for key := range v.AsValueMap() {
					keys.Add(key)
				}
			}
		}
	}
	quoted := d.Detail
	if !hasOwnSummary(d) {
		quoted, d.Summary = d.Summary+"\n"+quoted, keys.Mask(d.Summary)
	}
	rest := strings.ReplaceAll(whole.Mask(quoted), redact.Mark, " ")
	if d.Values == "" { // or else the text is Terraform's, which leaves out a sensitive map
		d.Detail = keys.Mask(d.Detail)
	}
	return d, slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(rest, text) })
}
