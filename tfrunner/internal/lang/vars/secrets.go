package vars

import (
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

// secrets collects the text of secret values. All is added before anything is masked.
// Its fields are functions so that fmt cannot print what it holds.
type secrets struct {
	add  func(text string)
	list func() []string
	mask func(text string) string
}

func newSecrets() *secrets {
	texts := map[string]bool{}
	masker := sync.OnceValue(func() *redact.Masker {
		var m redact.Masker
		for text := range texts {
			if len(text) > 2 { // another variable that is "1" is no copy of a secret
				m.Add(text)
			}
		}
		return &m
	})
	return &secrets{
		add: func(text string) {
			if text != "" {
				texts[text] = true
			}
		},
		list: func() []string { return slices.Sorted(maps.Keys(texts)) },
		mask: func(text string) string { return masker().Mask(text) },
	}
}

// addSetting adds the strings and numbers in a setting, or its whole text if it has no value.
func (s *secrets) addSetting(from setting) {
	s.add(from.text)
	for leaf := range leaves(from.value) {
		switch leaf.Type() {
		case cty.String:
			s.add(leaf.AsString())
		case cty.Number:
			s.add(numberText(leaf.AsBigFloat()))
		}
	}
}
