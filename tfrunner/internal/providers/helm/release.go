package helm

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"go.yaml.in/yaml/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
)

// This file reads what a release consists of.

// records returns the objects in which Helm stores the releases of a namespace, oldest first.
func (c Cluster) records(ctx context.Context, l *Leftovers, namespace string) ([]found, error) {
	records, err := c.find(ctx, l, ref{"v1", "Secret", namespace, ""})
	if err == nil || isForbidden(err) { // the provider lets nothing be found unless it can read the kind that it uses
		if others, failure := c.find(ctx, l, ref{"v1", "ConfigMap", namespace, ""}); !isForbidden(failure) { // as with HELM_DRIVER=configmap
			records, err = append(records, others...), failure
		}
	}
	slices.SortFunc(records, func(a, b found) int { // a name ends in the revision
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return records, err
}

// revisions returns the release's own records, of which there are none unless it is installed.
func (c Cluster) revisions(ctx context.Context, l *Leftovers) ([]found, error) {
	records, err := c.records(ctx, l, l.Namespace)
	return slices.DeleteFunc(records, func(r found) bool { return r.Record == "" }), err
}

// ConfirmGone fails unless the cluster shows that a release, given as its state, is not installed.
func (c Cluster) ConfirmGone(ctx context.Context, release []byte) error {
	a := argumentsOf(release)
	return c.confirmGone(ctx, &Leftovers{Namespace: a.Namespace, Name: a.Name})
}

func (c Cluster) confirmGone(ctx context.Context, l *Leftovers) error {
	revisions, err := c.revisions(ctx, l)
	if len(revisions) > 0 {
		return errors.New("a release of that name is installed")
	}
	return err
}

// manifestOf returns all that some records hold, with their hooks.
func manifestOf(records []found) (string, error) {
	var all []string
	for _, record := range records {
		var release struct {
			Manifest string
			Hooks    []struct{ Manifest string }
		}
		text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(record.Record)))
		if err == nil {
			err = json.NewDecoder(text).Decode(&release)
		}
		if err != nil {
			return "", fmt.Errorf("read %s: %w", record, err)
		}
		all = append(all, release.Manifest)
		for _, hook := range release.Hooks {
			all = append(all, hook.Manifest)
		}
	}
	return strings.Join(all, "\n---\n"), nil
}

// render returns what the chart of a release that is being installed holds. A record lacks the CRDs of subcharts.
func (c Cluster) render(ctx context.Context, l *Leftovers) (manifest, definitions string, _ error) {
	release, err := c.Types.Resources.Get(ReleaseType)
	template, unknown := c.Types.DataSources.Get("helm_template")
	if err := errors.Join(err, unknown); err != nil {
		return "", "", err
	}
	planned, err := release.Salvage(l.Install.Arguments)
	if err != nil {
		return "", "", err
	}
	arguments := map[string]cty.Value{"validate": cty.True} // so that the chart sees the cluster's version
	for name, v := range planned.AsValueMap() {
		if f := template.Fields[name]; f != nil && (f.Required || f.Optional || f.IsBlock) && name != "id" {
			if v, err := convert.Convert(v, f.Type); err == nil {
				arguments[name] = v
			}
		}
	}
	rendered, err := c.ReadData(ctx, "helm_template", arguments, "")
	if err != nil {
		return "", "", err
	}
	text := func(name string) string { return strings.Join(eval.Strings(rendered.AsValueMap()[name]), "\n---\n") }
	return text("manifest"), text("crds"), nil
}

// A document is an object in a manifest.
type document struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   struct {
		Name, Namespace string
		Annotations     map[string]string
	}
}

// documents reads a manifest. Like Helm, it lets a key be repeated.
func documents(manifest string) (all []document, _ error) {
	for decoder := yaml.NewDecoder(strings.NewReader(manifest)); ; {
		var node yaml.Node
		var d document
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err == nil {
			dropRepeatedKeys(&node)
			err = node.Decode(&d)
		}
		if err != nil {
			return nil, errors.New("its manifest cannot be read") // the cause may quote a secret
		}
		if d.Metadata.Name != "" {
			all = append(all, d)
		}
	}
}

func dropRepeatedKeys(node *yaml.Node) {
	seen := map[string]bool{}
	for i := len(node.Content) - 2; i >= 0 && node.Kind == yaml.MappingNode; i -= 2 {
		key := node.Content[i].Value
		if seen[key] {
			node.Content = slices.Delete(node.Content, i, i+2)
		}
		seen[key] = true
	}
	for _, child := range node.Content {
		dropRepeatedKeys(child)
	}
}
