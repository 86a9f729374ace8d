package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// The types in the journal of a release, and of its [Leftovers].
const (
	ReleaseType   = "helm_release"
	LeftoversType = "leftovers of helm_release"
)

// Leftovers are what a release has made and its uninstall will leave: the namespace of create_namespace,
// the chart's CRDs, its hooks, and what has a resource policy. The journal stores them as the state of one object.
type Leftovers struct {
	ID        string `json:"id"`
	Cluster   string `json:"uid"` // of its kube-system, if that may be read
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Timeout   int    `json:"timeout"` // in seconds

	Objects []object `json:"objects"`
	// Stale is set before each change of the release, until [Cluster.Survey] has followed it.
	Stale bool `json:"stale"`

	Install  *install  `json:"install"`  // nil once it has been surveyed
	Since    time.Time `json:"since"`    // when the cluster stored the first revision; what is older was only adopted
	Expected []object  `json:"expected"` // from the manifests, since some hooks run only at the uninstall
}

// An object is one that is left.
type object struct {
	ref
	UID   string `json:"uid"`
	Doubt string `json:"doubt"` // why it may not be the release's own
}

// An install holds what was so before one.
type install struct {
	Arguments   json.RawMessage `json:"arguments"`
	Began       time.Time       `json:"began"`
	Atomic      bool            `json:"atomic"`
	Namespace   bool            `json:"namespace"`   // is missing, and will be made
	Definitions []string        `json:"definitions"` // the CRDs that exist; nil if it can add none
}

type arguments struct {
	Name, Namespace string
	Timeout         int
	Atomic          bool
	CreateNamespace bool `json:"create_namespace"`
	SkipCRDs        bool `json:"skip_crds"`
}

func argumentsOf(release []byte) (a arguments) {
	_ = json.Unmarshal(release, &a) // the provider's schema has checked it
	return a
}

// ID returns that of the leftovers of a release, given its state.
func ID(release []byte) string {
	return argumentsOf(release).Namespace + "/" + argumentsOf(release).Name
}

// Exist reports whether anything may be left.
func (l *Leftovers) Exist() bool { return l.Stale || len(l.Objects) > 0 }

// Watch notes what the cluster holds before a release, given as its planned state, is installed.
func (c Cluster) Watch(ctx context.Context, planned []byte) (*Leftovers, error) {
	a := argumentsOf(planned)
	l := &Leftovers{ID: ID(planned), Namespace: a.Namespace, Name: a.Name, Timeout: a.Timeout, Stale: true}
	l.Install = &install{Arguments: planned, Began: time.Now(), Atomic: a.Atomic}
	var err error
	if l.Cluster, err = c.uid(ctx, l); err != nil {
		return nil, err
	}
	if a.CreateNamespace {
		there, err := c.find(ctx, l, namespace(l.Namespace))
		if l.Install.Namespace = len(there) == 0; err != nil {
			return nil, err
		}
	}
	if a.SkipCRDs {
		return l, nil
	}
	definitions, allowed, err := c.findIfAllowed(ctx, l, definition(""))
	if allowed {
		l.Install.Definitions = []string{}
	}
	for _, d := range definitions {
		l.Install.Definitions = append(l.Install.Definitions, d.Name)
	}
	return l, err
}

func (c Cluster) uid(ctx context.Context, l *Leftovers) (string, error) {
	system, _, err := c.findIfAllowed(ctx, l, namespace("kube-system"))
	if len(system) == 0 {
		return "", err
	}
	return system[0].UID, nil
}

// Survey adds what the last change of the release has made, if the leftovers are stale.
func (c Cluster) Survey(ctx context.Context, l *Leftovers) error {
	if !l.Stale {
		return nil
	}
	revisions, err := c.revisions(ctx, l)
	if err != nil {
		return err
	}
	var manifest, doubt string
	switch {
	case len(revisions) > 0:
		l.Since = cmp.Or(l.Since, revisions[0].Created)
		manifest, err = manifestOf(revisions) // one that was rolled back has made objects too
	case l.Install != nil && l.Install.Atomic:
		l.Since, doubt = l.Install.Began.Add(-time.Minute), "the install was rolled back, and left no record"
		manifest, _, _ = c.render(ctx, l) // a chart that cannot be rendered has made nothing
	}
	if err == nil && manifest != "" {
		err = l.expect(manifest, doubt)
	}
	if err != nil {
		return err
	}
	for _, o := range l.Expected {
		there, err := c.find(ctx, l, o.ref)
		if err != nil {
			return err
		}
		if len(there) > 0 && !there[0].Created.Before(l.Since) && (there[0].Hook || there[0].Owner == l.ID) { // else it only has the name
			l.add(there[0], o.Doubt)
		}
	}
	if l.Install != nil {
		if err := c.surveyInstall(ctx, l); err != nil {
			return err
		}
	}
	l.Stale, l.Install = false, nil
	return nil
}

// expect picks from a manifest what an uninstall does not delete.
func (l *Leftovers) expect(manifest, doubt string) error {
	all, err := documents(manifest)
	l.Expected = nil
	for _, d := range all {
		o := object{ref: ref{d.APIVersion, d.Kind, cmp.Or(d.Metadata.Namespace, l.Namespace), d.Metadata.Name}, Doubt: doubt}
		_, kept := d.Metadata.Annotations["helm.sh/resource-policy"]
		events, hook := d.Metadata.Annotations["helm.sh/hook"]
		if strings.HasPrefix(events, "test") && !strings.Contains(events, ",") { // only helm test makes it, and this user may have no right to look
			continue
		}
		if hook && !strings.Contains(o.Name, l.Name) {
			o.Doubt = "a hook replaces any object of its name, and this one is not named after the release"
		}
		if (kept || hook) && !slices.Contains(l.Expected, o) {
			l.Expected = append(l.Expected, o)
		}
	}
	return err
}

// surveyInstall adds what only an install makes.
func (c Cluster) surveyInstall(ctx context.Context, l *Leftovers) error {
	var refs []ref
	if l.Install.Namespace {
		refs = append(refs, namespace(l.Namespace))
	}
	if l.Install.Definitions != nil {
		refs = append(refs, definition(""))
	}
	added, err := c.find(ctx, l, refs...)
	added = slices.DeleteFunc(added, func(f found) bool {
		if isDefinition(f.ref) {
			return slices.Contains(l.Install.Definitions, f.Name)
		}
		return f.Labels["name"] != f.Name // Helm gives that to a namespace that it makes
	})
	var own []document
	var unread error
	if slices.ContainsFunc(added, func(f found) bool { return isDefinition(f.ref) }) { // another release may have added it
		var definitions string
		if _, definitions, unread = c.render(ctx, l); unread == nil {
			own, unread = documents(definitions)
		}
	}
	for _, f := range added {
		switch {
		case !isDefinition(f.ref) || slices.ContainsFunc(own, func(d document) bool { return d.Metadata.Name == f.Name }):
			l.add(f, "")
		case unread != nil:
			l.add(f, "it appeared during the install, and the chart cannot be rendered to see whether it has it")
		}
	}
	return err
}

func isDefinition(r ref) bool { return r.Kind == definition("").Kind }

func (l *Leftovers) add(f found, doubt string) {
	l.Objects = append(slices.DeleteFunc(l.Objects, func(o object) bool { return o.ref == f.ref }), object{f.ref, f.UID, doubt})
}
