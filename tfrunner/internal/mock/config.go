package mock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// AliasArgument is an argument that a mock adds to its provider block, since the protocol does not carry the alias.
const AliasArgument = "tfrunner_alias"

// A Configuration is one provider block.
type Configuration struct {
	alias string
	block cty.Value // as the module wrote it, for stubs; it may hold credentials

	kept     cty.Value         // what of it the real provider may see, with the profile's defaults
	settings map[string]string // the strings in kept, which objects inherit
	words    map[string]string // for forms
	digest   string            // of kept, and of the variables that the profile keeps

	request wire.Message // configures the real provider offline; nil if it is to stay unconfigured
	err     error        // why the real provider cannot stand for this configuration
}

// Configure reads a request to configure the provider.
func (p *Provider) Configure(request wire.Message) (*Configuration, error) {
	const config = 2
	c, err := p.configuration(request.Get(config))
	if err != nil || !p.configures() {
		return c, err
	}
	offline, err := p.types.Config.Encode(p.offlineBlock(c))
	c.request = request.Edit(config, func(wire.Message) wire.Message { return offline })
	return c, err
}

// configures reports whether the real provider is configured, rather than asked as it is.
func (p *Provider) configures() bool { return p.profile.configures() && p.Listener != "" }

func (p *Provider) configuration(encoded wire.Message) (*Configuration, error) {
	block, err := p.presented.Decode(encoded)
	if err != nil {
		return nil, err
	}
	if block.IsNull() {
		block = p.presented.Empty()
	}
	c := &Configuration{alias: text(block.GetAttr(AliasArgument)), settings: map[string]string{}}
	c.block = p.types.Config.Build(func(name string, _ *schema.Field) cty.Value { return block.GetAttr(name) })
	c.kept = p.types.Config.Build(func(name string, f *schema.Field) cty.Value {
		if !slices.Contains(p.profile.Keep, name) {
			return f.Absent()
		}
		value := block.GetAttr(name)
		if !value.IsKnown() {
			c.err = errors.New("its " + name + " is not known until apply")
		} else if schema.IsEmpty(value) || value.RawEquals(cty.StringVal("")) {
			value = p.fallback(name, f)
		}
		if text(value) != "" {
			c.settings[name] = text(value)
		}
		return value
	})
	c.digest, c.words = digestOf([]byte(digest(c.kept)), fmt.Append(nil, p.profile.keptVariables(p.Env))), map[string]string{}
	for _, file := range []*profileFile{p.profile.common, &p.profile.profileFile} {
		if file != nil {
			for name, value := range evaluate(file.Values, c.settings) {
				c.words[name] = text(value)
			}
		}
	}
	return c, nil
}

// fallback returns the value of a kept argument that the module does not set.
func (p *Provider) fallback(name string, f *schema.Field) cty.Value {
	for _, variable := range p.profile.FromEnv[name] {
		if value := p.Env[variable]; value != "" {
			return fit(f, cty.StringVal(value))
		}
	}
	if defaults := p.profile.Defaults; defaults != cty.NilVal && defaults.Type().HasAttribute(name) {
		return fit(f, defaults.GetAttr(name))
	}
	return f.Absent()
}

// fit converts a profile's value for a field. A block can only be given as empty.
func fit(f *schema.Field, v cty.Value) cty.Value {
	if f.IsBlock && f.Nesting == schema.NestList {
		return cty.ListVal([]cty.Value{f.Nested.Empty()})
	}
	if converted, err := convert.Convert(v, f.Type); err == nil {
		return converted
	}
	return f.Absent()
}

// offlineBlock returns the provider block that the real provider gets.
func (p *Provider) offlineBlock(c *Configuration) cty.Value {
	set := evaluate(p.profile.Set, map[string]string{"listener": p.Listener, "arguments": strings.Join(slices.Collect(maps.Keys(p.types.Config.Fields)), " ")})
	return p.types.Config.Build(func(name string, f *schema.Field) cty.Value {
		if value, found := set[name]; found {
			return fit(f, value)
		}
		return c.kept.GetAttr(name)
	})
}

// blockToValidate returns the provider block for the real provider to validate, without the caller's credentials.
// It reports false if the block lacks an argument that only a real run needs.
func (p *Provider) blockToValidate(c *Configuration) (_ cty.Value, complete bool) {
	if p.configures() {
		return p.offlineBlock(c), true
	}
	hidden := p.types.Config.Rewrite(c.block, func(f *schema.Field, v cty.Value) cty.Value {
		if f.IsBlock || v.IsNull() {
			return v
		}
		return cty.UnknownVal(f.Type)
	})
	complete = true
	return p.types.Config.Build(func(name string, f *schema.Field) cty.Value {
		complete = complete && (!f.Required || !schema.IsEmpty(c.block.GetAttr(name)))
		if slices.Contains(p.profile.Keep, name) {
			return c.block.GetAttr(name)
		}
		return hidden.GetAttr(name)
	}), complete
}

// word returns a setting of the provider block, or a word that the profile makes from the settings.
func (c *Configuration) word(name string) string { return cmp.Or(c.settings[name], c.words[name]) }
