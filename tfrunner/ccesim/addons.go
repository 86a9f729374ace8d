package ccesim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

// An Addon is a copy of an installed add-on.
type Addon struct {
	ID        string
	ClusterID string
	Template  string // "autoscaler", the only one there is
	Version   string
	Status    string // as CCE spells it: installing, running, installFailed and so on

	// The settings in force: those that were sent, over the template's defaults.
	// They are as encoding/json decodes them, so numbers are float64.
	Basic, Custom, Flavor map[string]any
}

// An addon is the cloud's record. Its spec is replaced as a whole and never edited.
type addon struct {
	id               string
	spec             api.AddonSpec
	status           string
	created, updated time.Time
	pending          *operation
}

// An operation was accepted at the add-on's updated time, and is not finished.
type operation struct {
	op     Op
	spec   api.AddonSpec // in force once it has succeeded
	doomed bool
}

var transitions = map[Op]struct{ during, failed string }{
	Install: {api.Installing, api.InstallFailed},
	Upgrade: {api.Upgrading, api.UpgradeFailed},
	Delete:  {api.Deleting, api.DeleteFailed},
}

// Addons returns the add-ons of all clusters, oldest first and whatever their status.
func (c *Cloud) Addons() []Addon {
	defer c.lock()()
	var all []Addon
	for _, a := range c.addons {
		all = append(all, a.snapshot())
	}
	return all
}

// PutAddon installs an add-on at once, as someone might in the console, or if it has an id replaces that one.
// Only ClusterID is needed: by default it is the newest autoscaler that fits, running with the template's settings.
// It returns the add-on as [Cloud.Addons] would, or why the cloud does not take it.
func (c *Cloud) PutAddon(wanted Addon) (Addon, error) {
	values, err := clone(api.Values{Basic: wanted.Basic, Custom: wanted.Custom, Flavor: wanted.Flavor})
	if err != nil {
		return Addon{}, fmt.Errorf("settings of the add-on: %w", err)
	}
	defer c.lock()()
	spec, refused := c.complete(api.AddonSpec{
		ClusterID: wanted.ClusterID, Template: cmp.Or(wanted.Template, autoscaler), Version: wanted.Version, Values: values,
	})
	if refused != nil {
		return Addon{}, refused
	}
	var a *addon
	if wanted.ID == "" {
		a, refused = c.add(spec)
	} else {
		a, refused = c.addon(wanted.ID, spec.ClusterID)
	}
	if refused != nil {
		return Addon{}, refused
	}
	a.spec, a.status, a.updated, a.pending = spec, cmp.Or(wanted.Status, api.Running), c.now(), nil
	return a.snapshot(), nil
}

// DeleteAddon removes an add-on at once, whatever its status. It fails if there is no such add-on.
func (c *Cloud) DeleteAddon(id string) error {
	defer c.lock()()
	gone, err := c.addon(id, "")
	if err != nil {
		return err
	}
	c.addons = slices.DeleteFunc(c.addons, func(a *addon) bool { return a == gone })
	return nil
}

// addon finds an add-on, in any cluster if clusterID is empty.
func (c *Cloud) addon(id, clusterID string) (*addon, *api.Error) {
	for _, a := range c.addons {
		if a.id == id && (clusterID == "" || clusterID == a.spec.ClusterID) {
			return a, nil
		}
	}
	return nil, addonRefusal(http.StatusNotFound, "no add-on has the id %q", id)
}

func (c *Cloud) add(spec api.AddonSpec) (*addon, *api.Error) {
	for _, a := range c.addons {
		if a.spec.ClusterID == spec.ClusterID && a.spec.Template == spec.Template {
			return nil, addonRefusal(http.StatusConflict, "the cluster already has the add-on %s, with the id %s and the status %s",
				spec.Template, a.id, a.status)
		}
	}
	a := &addon{id: c.newID(), spec: spec, created: c.now()}
	c.addons = append(c.addons, a)
	return a, nil
}

// complete checks spec against its cluster, and fills in what it leaves to the template.
func (c *Cloud) complete(spec api.AddonSpec) (api.AddonSpec, *api.Error) {
	cluster, err := c.cluster(spec.ClusterID)
	if err != nil {
		return spec, err
	}
	versions := fitting(cluster)
	switch {
	case spec.Template != autoscaler:
		return spec, addonRefusal(http.StatusBadRequest, "no template is named %q", spec.Template)
	case len(versions) == 0:
		return spec, addonRefusal(http.StatusBadRequest, "no version of %s fits a %s cluster", spec.Template, cluster.Version)
	case spec.Version == "":
		spec.Version = versions[len(versions)-1]
	case !slices.Contains(versions, spec.Version):
		return spec, addonRefusal(http.StatusBadRequest, "version %q does not fit a %s cluster, which takes %s",
			spec.Version, cluster.Version, strings.Join(versions, ", "))
	}

	about, defaults := template(cluster).Spec, release(cluster, spec.Version).Input
	spec.TemplateType, spec.TemplateLabels, spec.Description = about.Type, about.Labels, about.Description
	spec.Values = api.Values{
		Basic:  overlay(defaults.Basic, spec.Values.Basic),
		Custom: overlay(defaults.Parameters["custom"], spec.Values.Custom),
		Flavor: overlay(defaults.Parameters["flavor1"], spec.Values.Flavor),
	}
	return spec, nil
}

// begin starts an operation, in place of any that is under way.
func (c *Cloud) begin(a *addon, op Op, spec api.AddonSpec) {
	a.status, a.updated = transitions[op].during, c.now()
	a.pending = &operation{op: op, spec: spec, doomed: c.fault(op) != nil}
}

// settle finishes the operations whose delay is over.
func (c *Cloud) settle() {
	c.addons = slices.DeleteFunc(c.addons, func(a *addon) (gone bool) {
		p := a.pending
		if p == nil || c.now().Sub(a.updated) < c.delays[p.op] {
			return false
		}
		a.pending = nil
		if p.doomed {
			a.status = transitions[p.op].failed
			return false
		}
		a.spec, a.status = p.spec, api.Running
		return p.op == Delete
	})
}

func (a *addon) snapshot() Addon {
	values, _ := clone(a.spec.Values) // they came from JSON
	return Addon{
		ID: a.id, ClusterID: a.spec.ClusterID, Template: a.spec.Template, Version: a.spec.Version, Status: a.status,
		Basic: values.Basic, Custom: values.Custom, Flavor: values.Flavor,
	}
}

func overlay(defaults, sent api.Object) api.Object {
	maps.Copy(defaults, sent)
	return defaults
}

func clone(values api.Values) (copied api.Values, err error) {
	data, err := json.Marshal(values)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	return copied, err
}
