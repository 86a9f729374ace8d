package expect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Tag checks the tag with the given name on every selected instance that can be tagged, and
// skips the others. want is as for [Attr]; Not("") accepts any tag that has a value.
//
// An instance can be tagged if it has a map named tags or labels, set or not, or is an Auto Scaling
// group, with its tag blocks. The provider's default tags count. At least one match must be taggable, unless the selection is optional.
func (s Selection) Tag(name string, want any) tfplan.Check {
	matcher := matcherOf(want)
	if matcher.err != nil {
		return failing(matcher.err)
	}
	return guarded(func(p *tfplan.Plan) error {
		matches, err := s.matches(p)
		if err == nil && !s.optional && !slices.ContainsFunc(matches, isTaggable) {
			err = fmt.Errorf("%s: %w that can be tagged", strings.Join(s.written, ", "), tfplan.ErrNoMatch)
		}
		return cmp.Or(err, s.Each(func(c *tfplan.Change) error {
			path := tagPath(c.Address.Type, c.After, name)
			if path == nil {
				return nil
			}
			tag := c.After.Walk(path)
			if tag.Kind() == tfplan.Absent {
				return fmt.Errorf("%s is not set, want %s", path, matcher.want)
			}
			return matcher.check(p, path.String(), tag)
		})(p))
	})
}

func isTaggable(c *tfplan.Change) bool {
	return tagPath(c.Address.Type, c.After, "") != nil || tagPath(c.Address.Type, c.Before, "") != nil
}

// tagPath returns where the tag of an object is or should be, or nil if it cannot be tagged.
func tagPath(resourceType string, object tfplan.Value, name string) tfaddr.Path {
	if resourceType == "aws_autoscaling_group" && object.Kind() == tfplan.Object {
		blocks := object.At("tag").Elements()
		i := slices.IndexFunc(blocks, func(block tfplan.Value) bool {
			key, err := tfplan.As[string](block.At("key"))
			return err == nil && key == name
		})
		if i < 0 {
			return tfaddr.Path{tfaddr.Name("tag"), tfaddr.Name(name)}
		}
		return tfaddr.Path{tfaddr.Name("tag"), tfaddr.Index(i), tfaddr.Name("value")}
	}
	// Each list has the attribute that users set, and then those that add the provider's defaults.
	for _, attributes := range [][]string{{"tags", "tags_all"}, {"labels", "terraform_labels", "effective_labels"}} {
		if attributes[0] == "tags" && strings.HasPrefix(resourceType, "google_") {
			continue // there they are network tags, or bindings
		}
		if kind := object.At(attributes[0]).Kind(); kind != tfplan.Object && kind != tfplan.Null && kind != tfplan.Unknown {
			continue
		}
		for _, attribute := range attributes {
			if path := (tfaddr.Path{tfaddr.Name(attribute), tfaddr.Name(name)}); object.Walk(path).IsKnown() {
				return path
			}
		}
		return tfaddr.Path{tfaddr.Name(attributes[0]), tfaddr.Name(name)}
	}
	return nil
}
