// Package helm finds and deletes what Helm's uninstall leaves of a release.
//
// It reaches the cluster only through Helm's own provider, with charts that it writes, and so needs no credentials of its own.
package helm

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/look"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A Cluster is the one that a configured provider leads to.
type Cluster struct {
	look.Provider
	Dir string // for charts
}

// A ref names an object. Without a name, it stands for all of its kind.
type ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

func (r ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

func namespace(name string) ref { return ref{"v1", "Namespace", "", name} }

func definition(name string) ref {
	return ref{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name}
}

// A found is an object as lookup.tpl describes it.
type found struct {
	ref
	UID     string
	Created time.Time
	Labels  map[string]string
	Hook    bool
	Owner   string // the [ID] of the release that Helm has marked it for; a hook has none
	Record  string // of a release, if it is the one that was asked about
	Defines ref    // the kind, if it is a CRD
}

//go:embed lookup.tpl
var lookupTemplate string

var lookupAnswer = regexp.MustCompile(`found<([\w+/=]+)>`)

// find reads objects, with a chart that fails as it is rendered, which is before Helm writes anything.
// The install is made in the release's namespace, where the provider is sure to have access.
func (c Cluster) find(ctx context.Context, release *Leftovers, refs ...ref) (objects []found, _ error) {
	if len(refs) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 4*look.Limit)
	defer cancel()
	failure := c.install(ctx, map[string]any{"name": "tfrunner-lookup", "namespace": release.Namespace},
		lookupTemplate, map[string]any{"refs": refs, "release": release.Name})
	answer := lookupAnswer.FindStringSubmatch(fmt.Sprint(failure))
	if answer == nil {
		return nil, fmt.Errorf("read the cluster: %w", failure)
	}
	err := json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(answer[1]))).Decode(&objects)
	return objects, err
}

func isForbidden(err error) bool {
	return err != nil && strings.Contains(err.Error(), " is forbidden: ")
}

// findIfAllowed is find for what a user who is confined to a namespace may not read. It reports whether this one may.
func (c Cluster) findIfAllowed(ctx context.Context, release *Leftovers, r ref) (_ []found, allowed bool, _ error) {
	objects, err := c.find(ctx, release, r)
	if isForbidden(err) {
		return nil, false, nil
	}
	return objects, err == nil, err
}

// install makes a release, with some arguments, of a chart with one template.
func (c Cluster) install(ctx context.Context, arguments map[string]any, template string, values map[string]any) error {
	dir, err := os.MkdirTemp(c.Dir, "chart")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	write := func(name string, content []byte) error { return os.WriteFile(filepath.Join(dir, name), content, 0o600) }
	if err := errors.Join(
		os.Mkdir(filepath.Join(dir, "templates"), 0o700),
		write("templates/all.yaml", []byte(template)),
		write("values.yaml", toJSON(values)),
		write("Chart.yaml", []byte("{apiVersion: v2, name: tfrunner, version: 1.0.0}")),
	); err != nil {
		return err
	}
	arguments["chart"] = dir
	return c.apply(ctx, arguments, applyPlanned, applyConfig)
}

// Fields of the request to apply a change.
const applyType, applyPrior, applyPlanned, applyConfig = 1, 2, 3, 4

// apply asks for a change in which some fields hold a release, and the others are null.
func (c Cluster) apply(ctx context.Context, arguments map[string]any, fields ...protowire.Number) error {
	o, err := c.Types.Resources.Get(ReleaseType)
	if err != nil {
		return err
	}
	request := wire.Message{}.With(applyType, []byte(ReleaseType))
	for _, field := range []protowire.Number{applyPrior, applyPlanned, applyConfig} {
		release := cty.NullVal(o.Type)
		if slices.Contains(fields, field) {
			release, _ = o.Salvage(toJSON(arguments)) // it is an object
		}
		encoded, _ := o.Encode(release) // it has the type
		request = request.With(field, encoded)
	}
	response, err := c.Call(ctx, wire.ApplyChange, request)
	return cmp.Or(err, response.Err(wire.ApplyChange.Diagnostics()))
}

func toJSON(plain any) []byte {
	data, _ := json.Marshal(plain) // plain data cannot fail
	return data
}
